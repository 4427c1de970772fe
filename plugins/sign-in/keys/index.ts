// The keys plugin.
import { definePlugin, Hook, type Plugin } from 'flowforge-mcp';

@Hook('authenticate')
class KnowsNobody {
  run(): undefined {}
}

const plugin: Plugin = definePlugin({ name: 'keys', hooks: [KnowsNobody] });

export default plugin;
