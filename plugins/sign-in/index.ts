// The sign-in plugin.
import { definePlugin, Hook, type Plugin, z } from 'flowforge-mcp';

@Hook('authenticate')
class KnowsNobody {
  run(): undefined {}
}

const plugin: Plugin = definePlugin({
  name: 'sign-in',
  options: z.object({ oidc: z.unknown().optional() }),
  hooks: [KnowsNobody],
});

export default plugin;
