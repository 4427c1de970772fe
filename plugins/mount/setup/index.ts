// The setup plugin: the commands that edit the config and a client's settings.
import { definePlugin, type Plugin } from 'flowforge-mcp';
import { Add, Remove } from './commands.js';
import { Connect } from './connect/index.js';

const plugin: Plugin = definePlugin({
  name: 'setup',
  commands: [Add, Remove, Connect],
});

export default plugin;
