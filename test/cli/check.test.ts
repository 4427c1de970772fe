import { expect, test } from 'vitest';
import { project, run } from '../support/process.js';
import { runInProcess } from './in-process.js';

const SHORT = `import { Service, Tool } from 'flowforge-mcp';
@Service() export class Pool { init() { throw new Error('started'); } }
@Tool({ name: 'shop_ping', description: 'Ping the shop. It answers.' })
export class Ping { run() { return 'pong'; } }`;

const shop = (config: object = {}, plugin = SHORT) => ({
  cwd: project({
    '.flowforgerc.json': JSON.stringify({ plugins: ['./shop.ts'], ...config }),
    'shop.ts': plugin,
  }),
});

test('an error exits 1 with its place, even where serve would skip the plugin', async () => {
  const { status, stdout } = await run(['check', '--format', 'json'], shop({ onInvalidPlugin: 'skip' }));

  expect(status).toBe(1);
  expect(JSON.parse(stdout).findings).toMatchObject([
    {
      rule: 'description-length',
      severity: 'error',
      plugin: 'shop',
      tool: 'shop_ping',
      location: { line: 3 },
    },
  ]);
});

test('a warning fails only with --strict, and no service starts', async () => {
  const options = shop({ rules: { 'description-length': 'warn' } });
  const results = await Promise.all([
    runInProcess(['check'], options),
    runInProcess(['check', '--strict'], options),
  ]);

  expect(results.map(({ status }) => status)).toEqual([0, 1]);
});

test("--preset and --rule beat a plugin's own entry", async () => {
  const options = shop({
    plugins: [{ use: './shop.ts', preset: 'standard', rules: { 'description-length': 'error' } }],
  });
  const flags = ['--preset', 'essential', '--rule', 'description-length=warn', '--format', 'json'];
  const { status, stdout } = await runInProcess(['check', ...flags], options);

  expect(status).toBe(0);
  expect(JSON.parse(stdout)).toMatchObject({ findings: [{ severity: 'warn' }], summary: { tools: 1 } });
});

test("a finding on a parameter is at that @Param's line", async () => {
  const plugin = `import { jsonSchema, Param, Tool } from 'flowforge-mcp';
@Tool({ name: 'shop_ping', description: 'Ping the shop.' })
export class Ping {
  @Param(jsonSchema({ type: 'string' }))
  bare!: string;
  @Param(jsonSchema({ type: 'object', properties: { inner: { type: 'string' } } }), 'Options.', { name: 'opts' })
  options!: object;
  run() { return 'pong'; }
}`;
  const { stdout } = await run(['check', '--format', 'json'], shop({}, plugin));

  expect(JSON.parse(stdout).findings.slice(-2)).toMatchObject([
    { param: 'bare', location: { line: 4 } },
    { param: 'opts.inner', location: { line: 6 } },
  ]);
});

test('a plugin that does not load exits 1 and is not called free of problems', async () => {
  expect(await run(['check'], shop({}, "throw new Error('broken');"))).toEqual({
    status: 1,
    stdout: '',
    stderr: expect.stringContaining('broken (shop.ts:1)'),
  });
});

test('nor does it look clean to a program that reads the report', async () => {
  const as = async (format: string) =>
    (await runInProcess(['check', '--format', format], shop({}, "throw new Error('broken\\n::warning::x');")))
      .stdout;

  expect(JSON.parse(await as('json'))).toEqual({
    findings: [],
    rejections: [expect.stringContaining('broken')],
  });
  expect(await as('github')).toMatch(/^::error title=rejected plugin::Plugin "shop".*broken.*\n$/);
});

test('--file checks a saved listing instead of the plugins', async () => {
  const cwd = project({ 'tools.json': JSON.stringify([{ name: 'ping', inputSchema: { type: 'object' } }]) });
  const { status, stdout } = await runInProcess(['check', '--file', 'tools.json', '--format', 'github'], {
    cwd,
  });

  expect(status).toBe(1);
  expect(stdout).toMatch(/^::error .*description-length/m);
});

test.each([
  [['--file', 'a.json', '--', 'node'], 'only one of'],
  [['--header', 'A: b'], '--header goes with --url'],
  [['--file', 'missing.json'], 'missing.json'],
  [['--format', 'xml'], 'text, json, github, sarif'],
  [['--rule', 'tool-nam=off'], 'no such rule'],
])('check %j exits 2', async (args, message) => {
  expect(await runInProcess(['check', ...args], { cwd: project() })).toMatchObject({
    status: 2,
    stderr: expect.stringContaining(message),
  });
});
