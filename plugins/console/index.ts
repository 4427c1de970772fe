// The plugin behind the config key `console`: a web app at /console, and the JSON routes that it reads.
import { definePlugin, onePerHost, type Plugin } from 'flowforge-mcp';
import { accessRoutes } from './api/access.js';
import { approvalRoutes } from './api/approvals.js';
import { callRoutes } from './api/calls.js';
import { ListChanges } from './api/changes.js';
import { overviewRoutes } from './api/overview.js';
import { sessionRoutes } from './api/session.js';
import { toolRoutes } from './api/tools.js';
import { Trials } from './api/trials.js';
import { tryRoutes } from './api/try.js';
import { AddressHandler } from './command/address.js';
import { OpenConsole } from './command/index.js';
import { Announcement } from './session/announcement.js';
import { shellRoutes } from './shell/routes.js';

const webConsole: Plugin = definePlugin({
  name: 'console',
  dependsOn: ['flowforge-mcp/history', 'flowforge-mcp/history/hosts', 'flowforge-mcp/history/disabled'],
  optionalDependsOn: [
    'flowforge-mcp/sign-in',
    'flowforge-mcp/sign-in/keys',
    'flowforge-mcp/sign-in/blocks',
    'flowforge-mcp/policy',
  ],
  providers: [Announcement, AddressHandler, onePerHost(Trials, () => new Trials())],
  routes: [
    ...shellRoutes,
    ...sessionRoutes,
    ...overviewRoutes,
    ...callRoutes,
    ...toolRoutes,
    ...tryRoutes,
    ListChanges,
    ...approvalRoutes,
    ...accessRoutes,
  ],
  commands: [OpenConsole],
});

export default webConsole;
