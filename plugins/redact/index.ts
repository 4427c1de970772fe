// The redact plugin.
import { definePlugin, type Plugin } from 'flowforge-mcp';

const plugin: Plugin = definePlugin({ name: 'redact' });

export default plugin;
