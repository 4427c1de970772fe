// The hosts plugin: each running host keeps a record in the store, through which `status` and `reload` reach it.
import { definePlugin, HostControl, onePerHost, type Plugin } from 'flowforge-mcp';
import { Reload, Status } from './commands.js';
import { Hosts } from './hosts.js';
import { OwnHost } from './own-host.js';

const plugin: Plugin = definePlugin({
  name: 'hosts',
  providers: [
    onePerHost(OwnHost, (store, log, resolve) => new OwnHost(store, log, resolve(HostControl))),
    { token: 'history:hosts', useFactory: (resolve) => resolve(Hosts) },
  ],
  exports: ['history:hosts'],
  commands: [Status, Reload],
});

export default plugin;
