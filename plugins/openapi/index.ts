import { definePlugin } from 'flowforge-mcp';
import { options } from './options.js';
import { ApiSource } from './source.js';

export default definePlugin({ name: 'openapi', foreign: true, options, sources: [ApiSource] });
