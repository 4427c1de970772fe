// The plugin behind the config key `console`: a web app at /console, and the JSON routes that it reads.
import { Command, definePlugin, type Plugin } from 'flowforge-mcp';

@Command({ name: 'console', description: 'Not built yet.' })
class Unbuilt {
  run(): number {
    return 1;
  }
}

const webConsole: Plugin = definePlugin({
  name: 'console',
  dependsOn: ['flowforge-mcp/history', 'flowforge-mcp/history/disabled'],
  optionalDependsOn: [
    'flowforge-mcp/sign-in',
    'flowforge-mcp/sign-in/keys',
    'flowforge-mcp/sign-in/blocks',
    'flowforge-mcp/policy',
  ],
  routes: [],
  commands: [Unbuilt],
});

export default webConsole;
