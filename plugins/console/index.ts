// The plugin behind the config key `console`: a web app at /console, and the JSON routes that it reads.
import { Command, definePlugin, onePerHost, type Plugin } from 'flowforge-mcp';
import { accessRoutes } from './api/access.js';
import { approvalRoutes } from './api/approvals.js';
import { ListChanges } from './api/changes.js';
import { sessionRoutes } from './api/session.js';
import { toolRoutes } from './api/tools.js';
import { Trials } from './api/trials.js';
import { tryRoutes } from './api/try.js';
import { Announcement } from './session/announcement.js';
import { shellRoutes } from './shell/routes.js';

@Command({ name: 'console', description: 'Not built yet.' })
class Unbuilt {
  run(): number {
    return 1;
  }
}

const webConsole: Plugin = definePlugin({
  name: 'console',
  dependsOn: ['flowforge-mcp/history', 'flowforge-mcp/history/hosts', 'flowforge-mcp/history/disabled'],
  optionalDependsOn: [
    'flowforge-mcp/sign-in',
    'flowforge-mcp/sign-in/keys',
    'flowforge-mcp/sign-in/blocks',
    'flowforge-mcp/policy',
  ],
  providers: [Announcement, onePerHost(Trials, () => new Trials())],
  routes: [
    ...shellRoutes,
    ...sessionRoutes,
    ...toolRoutes,
    ...tryRoutes,
    ListChanges,
    ...approvalRoutes,
    ...accessRoutes,
  ],
  commands: [Unbuilt],
});

export default webConsole;
