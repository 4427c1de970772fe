import { setTimeout as sleep } from 'node:timers/promises';
import { definePlugin, defineResource, inject, Notifier, Param, Tool, ToolError, z } from 'flowforge-mcp';

// Lets the soak see from outside whether a cancel reached the tool.
const states = new Map();

function toolOf(name, description, parameters, run) {
  class Step {
    constructor(notifier) {
      this.notifier = notifier;
    }

    run(ctx) {
      return run(this, ctx);
    }
  }
  inject(Notifier)(Step, undefined, 0);
  for (const [property, schema] of Object.entries(parameters)) Param(schema)(Step.prototype, property);
  Tool({ name, description })(Step);
  return Step;
}

const key = z.string().describe('A name for this piece of work, chosen by the caller.');

const wait = toolOf(
  'jobs_wait',
  'Wait for some time, reporting progress once at the start. It stops early when the caller cancels.',
  { key, ms: z.number().describe('How long to wait, in milliseconds.') },
  async ({ key, ms }, ctx) => {
    states.set(key, 'running');
    try {
      await ctx.progress(0, 1);
      await sleep(ms, undefined, { signal: ctx.signal });
      return key;
    } finally {
      states.set(key, ctx.signal.aborted ? 'aborted' : 'finished');
    }
  },
);

const state = toolOf(
  'jobs_state',
  'Tell whether a piece of work is running, finished or aborted. Work that has ended is then forgotten.',
  { key },
  ({ key }) => {
    const found = states.get(key) ?? 'unknown';
    if (found !== 'running') states.delete(key);
    return found;
  },
);

const fail = toolOf(
  'jobs_fail',
  'Throw an error that names the given key, and do nothing else. It shows how failures reach a client.',
  { key, expected: z.boolean().describe('Whether the error is one that the client may read.') },
  ({ key, expected }) => {
    throw expected ? new ToolError(key) : new Error(key);
  },
);

const ask = toolOf(
  'jobs_ask',
  'Put a question that names the given key to the user, and give back whether they agreed. Nothing else happens.',
  { key },
  async ({ key }, ctx) => `${key} ${await ctx.confirm(key)}`,
);

const announce = toolOf(
  'jobs_announce',
  'Tell every subscriber of the page with the given key that it has changed. The page itself stays as it is.',
  { key },
  ({ key, notifier }) => void notifier.resourceUpdated(`jobs://pages/${key}`),
);

const page = defineResource({
  name: 'jobs_page',
  description:
    'A page whose only text is its own key. It is there so that clients have something to subscribe to.',
  uri: 'jobs://pages/{key}',
  input: z.object({ key }),
  scopes: ['jobs:pages'],
  run: ({ key }) => key,
});

export default definePlugin({ name: 'jobs', tools: [wait, state, fail, ask, announce], resources: [page] });
