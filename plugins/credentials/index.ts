// Keeps each caller's own secrets and OAuth tokens, and serves the account page on which people manage them.
import { definePlugin, type Plugin, z } from 'flowforge-mcp';
import { ProvideCredential } from './hook.js';
import { ROUTES } from './pages/routes.js';
import { StartupNote } from './startup-note.js';

const credentials: Plugin = definePlugin({
  name: 'credentials',
  dependsOn: ['flowforge-mcp/sign-in'],
  options: z.strictObject({ hasConfiguredClients: z.boolean().default(false) }),
  providers: [StartupNote],
  hooks: [ProvideCredential],
  routes: ROUTES,
});

export default credentials;
