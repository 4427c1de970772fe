// Keeps each caller's own secrets and OAuth tokens, and serves the account page on which people manage them.
import { definePlugin, type Plugin } from 'flowforge-mcp';
import { ProvideCredential } from './hook.js';
import { ROUTES } from './pages/routes.js';

const credentials: Plugin = definePlugin({
  name: 'credentials',
  dependsOn: ['flowforge-mcp/sign-in'],
  hooks: [ProvideCredential],
  routes: ROUTES,
});

export default credentials;
