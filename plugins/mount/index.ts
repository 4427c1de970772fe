// The mount plugin: serves the tools, prompts and resources of another MCP server, which is called the upstream.
import { definePlugin } from 'flowforge-mcp';
import { optionsSchema } from './options-schema.js';
import { MountedServer } from './source.js';

export { serverEntries } from './client-files/entries.js';

/** Signs in to a mounted server. Its code is loaded only when it is called. */
export const login: typeof import('./oauth/login.js').login = async (...args) =>
  (await import('./oauth/login.js')).login(...args);

/** Signs out of one. */
export const logout: typeof import('./oauth/login.js').logout = async (...args) =>
  (await import('./oauth/login.js')).logout(...args);

/** Lists a server's tools once, for `check`. Its code is loaded only when it is called. */
export const listTools: typeof import('./list-tools.js').listTools = async (...args) =>
  (await import('./list-tools.js')).listTools(...args);

/** The same for `check --url`. */
export const listToolsAt: typeof import('./list-tools.js').listToolsAt = async (...args) =>
  (await import('./list-tools.js')).listToolsAt(...args);

/** Each entry of the config's `mcpServers` is one instance. */
export default definePlugin({
  name: 'mount',
  foreign: true,
  options: optionsSchema,
  personalOptions: ['headers', 'env', 'args'],
  sources: [MountedServer],
});
