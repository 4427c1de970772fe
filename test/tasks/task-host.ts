import {
  type AuditLine,
  type ConfigInput,
  type Context,
  definePlugin,
  defineTool,
  RpcError,
  ToolError,
  type ToolOptions,
  z,
} from 'flowforge-mcp';
import { type Message, startHttp } from '../support/clients.js';

/** A host in this process, with tools whose runs the test can see and end. */
export async function taskHost(config: ConfigInput = {}, entry: Message = {}) {
  const lines: AuditLine[] = [];
  const held: { ctx: Context; finish(text: string): void }[] = [];
  const hold = (ctx: Context) => new Promise<string>((finish) => held.push({ ctx, finish }));
  const tool = (name: string, run: (args: Message, ctx: Context) => unknown, more?: Partial<ToolOptions>) =>
    defineTool({
      name,
      description: 'It exists for the tests of tasks, and does what its name says.',
      task: 'optional',
      input: z.looseObject({ text: z.string().optional(), password: z.string().optional() }),
      run,
      ...more,
    });
  const tools = [
    tool('echo', ({ text = 'echo', password = '' }) => text + password),
    tool('hold', (_, ctx) => hold(ctx)),
    tool('hasty', (_, ctx) => hold(ctx), { timeoutMs: 1 }),
    tool('guarded', (_, ctx) => hold(ctx), { scopes: ['jobs'] }),
    tool('plain', ({ text = 'plain' }) => text, { task: undefined }),
    tool('strict', () => 'strict', { task: 'required' }),
    tool('refuse', () => Promise.reject(new ToolError('It is closed.'))),
    tool('reject', () => Promise.reject(new RpcError(-32_050, 'It broke.', { part: 7 }))),
    tool('whoami', (_, ctx) => `${ctx.tokenInfo?.sub} ${ctx.headers['x-team']}`),
    tool('ask_two', async (_, ctx) =>
      String(await Promise.all([ctx.confirm('One?', { key: 'one' }), ctx.confirm('Two?', { key: 'two' })])),
    ),
    tool('ask_age', (_, ctx) => ctx.elicit('How old?', z.object({ age: z.number() }), { key: 'age' })),
    tool('ask_name', async (_, ctx) => {
      const { name } = (await ctx.elicit('Who?', z.object({ name: z.string() }), { key: 'name' })) ?? {};
      return `${name} ${await ctx.confirm('Sure?', { key: 'sure' })}`;
    }),
    tool(
      'ask_first',
      async (_, ctx) => {
        if (!(await ctx.confirm('Begin?', { key: 'begin' }))) return 'not begun';
        await ctx.startTask();
        return hold(ctx);
      },
      { deferTask: true },
    ),
  ];
  const host = await startHttp({
    audit: { to: (line) => void lines.push(line) },
    ...config,
    limits: { shutdownMs: 1, ...config.limits },
    plugins: [
      { use: definePlugin({ name: 'workshop', tools }), preset: 'essential', ...entry },
      ...(config.plugins ?? []),
    ],
  });
  const outcomesOf = (id: string) => lines.filter(({ task }) => task === id).map(({ outcome }) => outcome);
  return { ...host, lines, held, outcomesOf };
}
