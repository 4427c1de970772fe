// The policy plugin.
import { definePlugin, type Plugin } from 'flowforge-mcp';

const plugin: Plugin = definePlugin({ name: 'policy' });

export default plugin;
