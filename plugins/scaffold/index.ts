// The scaffold plugin: the commands that make a project or a plugin.
import { definePlugin, type Plugin } from 'flowforge-mcp';
import { Init } from './init.js';
import { New } from './new.js';

const plugin: Plugin = definePlugin({
  name: 'scaffold',
  commands: [Init, New],
});

export default plugin;
