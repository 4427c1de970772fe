// The hosts plugin: each running host keeps a record in the store, through which `status` and `reload` reach it.
import { definePlugin, HostControl, OPTIONS, onePerHost, type Plugin, z } from 'flowforge-mcp';
import { Reload, Status } from './commands.js';
import { Hosts } from './hosts.js';
import { OwnHost } from './own-host.js';

const options = z.strictObject({ hasHistory: z.boolean().default(false) });

const plugin: Plugin = definePlugin({
  name: 'hosts',
  options,
  providers: [
    onePerHost(OwnHost, (store, log, resolve) => new OwnHost(store, log, resolve(HostControl))),
    {
      token: 'history:hosts',
      useFactory(resolve) {
        resolve(OwnHost).hasHistory = resolve<z.output<typeof options>>(OPTIONS).hasHistory;
        return resolve(Hosts);
      },
    },
  ],
  exports: ['history:hosts'],
  commands: [Status, Reload],
});

export default plugin;
