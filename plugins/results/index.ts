// The plugin behind `results: true`.
import { definePlugin, type Plugin } from 'flowforge-mcp';

const results: Plugin = definePlugin({ name: 'results' });

export default results;
