import { definePlugin, Param, Tool, z } from 'flowforge-mcp';
import { answerOf, parametersOf } from '../tools.js';
import { tools } from './settings.js';

// The decorators are called as compiled TypeScript calls them.
function classOf(tool) {
  class Lookup {
    run() {
      return answerOf(tool.name, this);
    }
  }
  for (const [name, schema] of Object.entries(parametersOf(z))) Param(schema)(Lookup.prototype, name);
  Tool(tool)(Lookup);
  return Lookup;
}

export default definePlugin({ name: 'records', tools: tools.map(classOf) });
