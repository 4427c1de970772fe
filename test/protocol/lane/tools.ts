import { type Context, definePlugin, RpcError, reply, ToolError, z } from 'flowforge-mcp';
import { tool } from '../../support/test-host.js';

/** What each run saw of its request. */
export const runs: unknown[] = [];

const text = (words: string) => ({ type: 'text' as const, text: words });
const WORK: Record<string, (ctx: Context) => unknown> = {
  text: () => 'plain',
  nothing: () => undefined,
  data: () => ({ a: [1, null], half: '\ud83d', line: '\u2028' }),
  later: () => new Promise((resolve) => setImmediate(resolve, 'later')),
  image: () => reply({ content: [{ type: 'image', data: 'AA==', mimeType: 'image/png' }] }),
  annotated: () => reply({ text: 'for you', audience: ['user'], _meta: { 'example.test/a': 1 } }),
  list: () => reply({ structured: [1, 2] }),
  flagged: () => reply({ text: 'no', isError: true }),
  raw: () => reply.raw({ content: [text('raw')], structuredContent: { a: 1 }, isError: false }),
  extended: () => reply.raw({ content: [{ ...text('raw'), more: 1 }], more: 2 }),
  large: () => 'x'.repeat(300_000),
  refuses: () => Promise.reject(new ToolError('Not today.')),
  crashes: () => Promise.reject(new Error('A secret.')),
  codes: () => Promise.reject(new RpcError(-32_002, 'Gone.', { why: 1 })),
  async reports({ progress, notify }) {
    progress(1, 2, 'half');
    notify('info', 'a line');
    await new Promise(setImmediate);
    progress(2, 2);
    return 'reported';
  },
  asks: async ({ confirm }) => ((await confirm('Go on?')) ? 'yes' : 'no'),
};

const probe = (name: string, work: (ctx: Context) => unknown, more = {}) =>
  tool(name, {
    input: z.object({ n: z.number().optional(), any: z.unknown().optional() }),
    run(args, ctx) {
      const { meta, capabilities, callerId, sessionId } = ctx;
      runs.push({ name, args, meta, capabilities, callerId, sessionId, team: ctx.headers['x-team'] });
      return work(ctx);
    },
    ...more,
  });

const tools = [
  ...Object.entries(WORK).map(([name, work]) => probe(name, work)),
  probe('typed', () => ({ n: 1 }), { output: z.object({ n: z.number() }) }),
  probe('scoped', () => 'secret', { scopes: ['admin'] }),
];

export const NAMES = tools.map(({ data }) => data.name);
export const plugin = definePlugin({ name: 'probes', tools });
export const withWrappedOutput = definePlugin({
  name: 'probes',
  tools: [...tools.slice(1), probe('text', () => [1], { output: z.array(z.number()) })],
});
