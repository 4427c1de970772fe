import { definePlugin } from 'flowforge-mcp';
import { ChangePrompts, ChangeTools, Extras } from './changes.js';
import * as prompts from './prompts.js';
import * as questions from './questions.js';
import * as resources from './resources.js';
import * as schemas from './schemas.js';
import * as tasks from './tasks.js';
import * as tools from './tools.js';

export default definePlugin({
  name: 'conformance',
  tools: Object.values({ ...tools, ...questions, ...tasks, ...schemas, ChangeTools, ChangePrompts }),
  sources: [Extras],
  prompts: Object.values(prompts),
  resources: Object.values(resources),
});
