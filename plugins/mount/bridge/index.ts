// The bridge plugin: lets a client that only starts commands reach a host over HTTP.
import { definePlugin, type Plugin } from 'flowforge-mcp';
import type { RunningHost } from './caller.js';
import { Bridge } from './command.js';

/** A host for `call --url` to connect to. Its code is loaded only when it is called. */
export async function runningHost(...args: ConstructorParameters<typeof RunningHost>): Promise<RunningHost> {
  return new (await import('./caller.js')).RunningHost(...args);
}

const plugin: Plugin = definePlugin({
  name: 'bridge',
  commands: [Bridge],
});

export default plugin;
