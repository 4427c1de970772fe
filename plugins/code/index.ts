// The plugin behind `code: true`.
import { definePlugin, type Plugin } from 'flowforge-mcp';

const code: Plugin = definePlugin({ name: 'code' });

export default code;
