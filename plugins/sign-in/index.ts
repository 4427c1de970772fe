// The plugin behind `auth: { type: oidc }` and the `SignIn` service: it signs in MCP clients and people's browsers.
import { definePlugin, type Plugin, SignIn } from 'flowforge-mcp';
import { Authenticate } from './authenticate.js';
import { optionsSchema } from './options.js';
import { ProviderCallback } from './provider/callback.js';
import { serverRoutes } from './server/index.js';
import { SignInService } from './service.js';
import { ShowSignIn, SubmitSignIn } from './sessions/sign-in-routes.js';
import { ShowSignOut, SubmitSignOut } from './sessions/sign-out-routes.js';
import { StartupNotes } from './startup-notes.js';

const plugin: Plugin = definePlugin({
  name: 'sign-in',
  options: optionsSchema,
  providers: [{ token: SignIn, useClass: SignInService }, StartupNotes],
  exports: [SignIn],
  hooks: [Authenticate],
  routes: [ProviderCallback, ShowSignIn, SubmitSignIn, ShowSignOut, SubmitSignOut, ...serverRoutes],
});

export default plugin;
