// The OpenAPI plugin: serves each operation of a REST API as a tool. Each entry of the config's `apis` is an instance.
import { definePlugin } from 'flowforge-mcp';
import { options } from './options.js';
import { ApiSource } from './source.js';

export default definePlugin({
  name: 'openapi',
  foreign: true,
  options,
  personalOptions: ['headers', 'query'],
  sources: [ApiSource],
});
