// The credentials plugin.
import { definePlugin, Hook, type Plugin } from 'flowforge-mcp';

@Hook('credential')
class KnowsNobody {
  run(): undefined {}
}

const plugin: Plugin = definePlugin({ name: 'credentials', hooks: [KnowsNobody] });

export default plugin;
