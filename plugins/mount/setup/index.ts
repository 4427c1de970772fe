// The setup plugin: the commands that edit the config and a client's settings.
import { definePlugin, type Plugin } from 'flowforge-mcp';

const plugin: Plugin = definePlugin({
  name: 'setup',
  commands: [],
});

export default plugin;
