// The bridge plugin: lets a client that only starts commands reach a host over HTTP.
import { definePlugin, type Plugin } from 'flowforge-mcp';
import { Bridge } from './command.js';

const plugin: Plugin = definePlugin({
  name: 'bridge',
  commands: [Bridge],
});

export default plugin;
