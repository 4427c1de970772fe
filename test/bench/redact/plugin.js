// The host's side of the benchmark of whole calls: tools that give large results, and one that says what they cost.
import { monitorEventLoopDelay } from 'node:perf_hooks';
import { defineTool, reply, z } from 'flowforge-mcp';
import { RESULTS } from './data.js';

const description = 'A tool of the redaction benchmark.';
const name = z.object({ name: z.string().describe('The name of the result.') });
const delay = monitorEventLoopDelay({ resolution: 5 });
let result;
let before;

export const prepare = defineTool({
  name: 'prepare',
  description,
  input: name,
  run({ name }) {
    result = RESULTS[name](30e6);
    before = process.cpuUsage();
    delay.enable();
    return 'ready';
  },
});

export const give = defineTool({
  name: 'give',
  description,
  run: () => (typeof result === 'string' ? result : reply.raw({ content: [], structuredContent: result })),
});

export const cost = defineTool({
  name: 'cost',
  description,
  run() {
    const { user, system } = process.cpuUsage(before);
    return { cpu: (user + system) / 1e6, wait: delay.max / 1e9, peak: process.resourceUsage().maxRSS * 1024 };
  },
});
