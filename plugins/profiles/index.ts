// The profiles plugin.
import { definePlugin, type Plugin } from 'flowforge-mcp';

const plugin: Plugin = definePlugin({ name: 'profiles' });

export default plugin;
