// The setup plugin: the commands that edit the config and a client's settings.
import { definePlugin, type Plugin } from 'flowforge-mcp';
import { Add } from './add/command.js';
import { Connect } from './connect/index.js';
import { Remove } from './remove.js';

const plugin: Plugin = definePlugin({
  name: 'setup',
  commands: [Add, Remove, Connect],
});

export default plugin;
