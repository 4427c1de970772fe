import { definePlugin, HostControl, Reporter, Secrets } from 'flowforge-mcp';
import { expect, it } from 'vitest';
import { child } from '../plugins/mount/gateway.js';
import { connectFirst, startHttp, startReloadable } from '../support/clients.js';
import { source, testHost, tool } from '../support/test-host.js';

const SECRET = 'plain-words-that-only-the-plugin-knows';

/** A plugin that hands the test what it is injected. */
function observer() {
  const got = {} as { control: HostControl; reporter: Reporter };
  const plugin = definePlugin({
    name: 'observer',
    exports: ['got'],
    providers: [
      {
        token: 'got',
        useFactory(resolve) {
          resolve(Secrets).add(SECRET);
          return Object.assign(got, { control: resolve(HostControl), reporter: resolve(Reporter) });
        },
      },
    ],
  });
  const statusOf = async (name = 'observer') =>
    (await got.control.status()).sources.find((one) => one.name === name);
  return { plugin, got, statusOf };
}

const metricsOf = async (url: string) => (await fetch(new URL('/metrics', url))).text();

it('the status and the metrics say what is withheld', async () => {
  const { plugin, statusOf } = observer();
  const withheld = [{ name: 'odd', reason: 'It has no schema.' }];
  const shop = source('shop', { tools: [tool('buy')], withheld });
  const { url } = await startHttp({ plugins: [plugin, shop.plugin], http: { metrics: true } });
  expect(await statusOf('shop')).toMatchObject({ state: 'up', tools: 1, isBuiltIn: false, withheld });
  const metrics = await metricsOf(url);
  expect(metrics).toContain('flowforge_mcp_withheld_tools{plugin="shop",rule="withheld"} 1\n');
  expect(metrics).toContain('flowforge_mcp_reload_failures_total 0\n');
  shop.publish({ tools: [tool('buy')] });
  expect((await metricsOf(url)).match(/.*withheld_tools.*shop.*/g)).toEqual([
    'flowforge_mcp_withheld_tools{plugin="shop"} 0',
  ]);
});

it('a reported error is masked, and lasts through a reload', async () => {
  const { plugin, got, statusOf } = observer();
  const host = await startReloadable({ plugins: [plugin] });
  got.reporter.error(`Refused ${SECRET}`);
  await host.reload({});
  expect(await statusOf()).toMatchObject({ state: 'up', lastError: { message: 'Refused [redacted]' } });
});

it('reported output is bounded, and a secret that comes in pieces is masked', async () => {
  const { plugin, got, statusOf } = observer();
  await testHost({ plugins: [plugin] });
  for (const text of [
    'noise\n'.repeat(9000),
    `${'x '.repeat(5000)}\n`,
    '\x1b[31mkey ',
    SECRET.slice(0, 9),
    SECRET.slice(9),
  ])
    got.reporter.output(text);
  const lines = (await statusOf())?.stderr ?? [];
  expect([lines.length, lines.at(-1)]).toEqual([50, 'key [redacted]']);
  expect(lines.at(-2)?.length).toBeLessThan(520);
});

it('the test kit has nothing to reload, and says so', async () => {
  const { plugin, got } = observer();
  await testHost({ plugins: [plugin] });
  expect(await got.control.reload()).toMatchObject({
    ok: false,
    error: expect.stringContaining('nothing to reload'),
  });
  expect((await got.control.status()).lastReload).toBeUndefined();
});

it("a command's stderr is shown after it has died, and a caller's own process is never heard", async () => {
  const { plugin, statusOf } = observer();
  const script = 'console.error("No database:", process.env.API_TOKEN); process.exit(3)';
  const dead = { command: process.execPath, args: ['-e', script], env: { API_TOKEN: 'token-0123456789' } };
  const greeting = 'data:text/javascript,console.error("started as", process.pid)';
  const own = { ...child(), args: ['--import', greeting, ...child().args], perCaller: true };
  const { url } = await startHttp({
    plugins: [plugin],
    mcpServers: { dead, own },
    limits: { joinMs: 30_000 },
  });
  expect(await statusOf('dead')).toMatchObject({
    type: 'mount',
    state: 'down',
    reason: 'it exited with status 3.',
    stderr: expect.arrayContaining(['No database: [redacted]']),
  });
  const client = await connectFirst(url);
  const [first] = (await client.listTools()).tools;
  await client.callTool({ name: String(first?.name), arguments: {} });
  expect((await statusOf('own'))?.stderr.filter((line) => line.startsWith('started as'))).toHaveLength(1);
});
