import {
  type AuditLine,
  type ConfigInput,
  type Context,
  definePlugin,
  RpcError,
  ToolError,
  type ToolOptions,
  z,
} from 'flowforge-mcp';
import { type Message, startHttp } from '../support/clients.js';
import { tool } from '../support/test-host.js';

/** A host in this process, with tools whose runs the test can see and end. */
export async function taskHost(config: ConfigInput = {}, entry: Message = {}) {
  const lines: AuditLine[] = [];
  const held: { ctx: Context; finish(text: string): void }[] = [];
  const hold = (ctx: Context) => new Promise<string>((finish) => held.push({ ctx, finish }));
  const task = (name: string, run: (args: Message, ctx: Context) => unknown, more?: Partial<ToolOptions>) =>
    tool(name, {
      task: 'optional',
      input: z.looseObject({ text: z.string().optional(), password: z.string().optional() }),
      run,
      ...more,
    });
  const tools = [
    task('echo', ({ text = 'echo', password = '' }) => text + password),
    task('hold', (_, ctx) => hold(ctx)),
    task('hasty', (_, ctx) => hold(ctx), { timeoutMs: 1 }),
    task('guarded', (_, ctx) => hold(ctx), { scopes: ['jobs'] }),
    task('plain', ({ text = 'plain' }) => text, { task: undefined }),
    task('strict', () => 'strict', { task: 'required' }),
    task('refuse', () => Promise.reject(new ToolError('It is closed.'))),
    task('reject', () => Promise.reject(new RpcError(-32_050, 'It broke.', { part: 7 }))),
    task('whoami', (_, ctx) => `${ctx.tokenInfo?.sub} ${ctx.headers['x-team']}`),
    task('ask_two', async (_, ctx) =>
      String(await Promise.all([ctx.confirm('One?', { key: 'one' }), ctx.confirm('Two?', { key: 'two' })])),
    ),
    task('ask_age', (_, ctx) => ctx.elicit('How old?', z.object({ age: z.number() }), { key: 'age' })),
    task('ask_name', async (_, ctx) => {
      const { name } = (await ctx.elicit('Who?', z.object({ name: z.string() }), { key: 'name' })) ?? {};
      return `${name} ${await ctx.confirm('Sure?', { key: 'sure' })}`;
    }),
    task(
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
