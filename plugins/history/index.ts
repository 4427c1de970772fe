// The plugin behind the config key `history`: it records calls and running hosts, and has the commands that read them.
import { Command, definePlugin, type Plugin } from 'flowforge-mcp';
import { optionsSchema } from './options.js';

export type * from './calls/types.js';
export type * from './hosts/types.js';

@Command({ name: 'history', description: 'Not built yet.' })
class Unbuilt {
  run(): number {
    return 1;
  }
}

const history: Plugin = definePlugin({
  name: 'history',
  options: optionsSchema,
  optionalDependsOn: ['flowforge-mcp/history/hosts'],
  providers: [],
  exports: [],
  hooks: [],
  commands: [Unbuilt],
});

export default history;
