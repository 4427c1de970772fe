// The blocks plugin.
import { definePlugin, Hook, type Plugin } from 'flowforge-mcp';

@Hook('admit')
class KnowsNobody {
  run(): undefined {}
}

const plugin: Plugin = definePlugin({ name: 'blocks', hooks: [KnowsNobody] });

export default plugin;
