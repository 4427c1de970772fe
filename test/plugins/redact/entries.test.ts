// An entry's own `redact`.
import { join } from 'node:path';
import { type AuditLine, definePlugin, z } from 'flowforge-mcp';
import { expect, test } from 'vitest';
import {
  connectFirst,
  modern,
  serveArgs,
  startHttp,
  startReloadable,
  textOf,
} from '../../support/clients.js';
import { guard } from '../../support/hooks.js';
import { project } from '../../support/process.js';
import { DESCRIPTION } from '../../support/shop.js';
import { source, testHost, tool, toolsOf } from '../../support/test-host.js';

const TEXT = 'ada@example.com E-123456';
const employee = { name: 'employee', pattern: 'E-[0-9]{6}' };
const quiet = { preset: 'essential', lock: 'off', store: ':memory:' } as const;

const plugin = (name: string) =>
  definePlugin({
    name,
    tools: [
      tool(`${name}_get`, { output: z.object({ text: z.string().min(1) }), run: () => ({ text: TEXT }) }),
      tool(`${name}_dump`, { run: () => `${TEXT}\n`.repeat(5000) }),
    ],
  });
const plugins = [
  { use: plugin('plain'), redact: [] },
  { use: plugin('more'), redact: [employee] },
  { use: plugin('open'), redact: false as const },
];
const SEEN = { plain: '[redacted] E-123456', more: '[redacted] [redacted]', open: TEXT };

test('it adds to the top-level rules, and only false removes them, on every route', async () => {
  const host = await testHost({ redact: ['email'], search: true, results: true, code: true, plugins });
  for (const [name, text] of Object.entries(SEEN)) {
    expect((await host.call(`${name}_get`)).structuredContent).toEqual({ text });
    expect((await host.call('call_tool', { name: `${name}_get` })).structuredContent).toEqual({ text });
    expect((await host.call('run_code', { code: `return (await tools.${name}_get()).text` })).text).toBe(
      text,
    );
    const { id } = Object((await host.call(`${name}_dump`))._meta?.['flowforge-mcp/result']);
    expect((await host.call('read_result', { id })).text.split('\n')[0]).toBe(text);
  }
  const found = await host.call('find_tools', { query: 'more_get' });
  expect(found.text).toContain('"outputSchema":{');
  expect(found.text).not.toContain('minLength');
  const run = async (code: string) => (await host.call('run_code', { code })).text;
  expect(await run('return (await tools.plain_get()).text.length')).toBe(`${SEEN.plain.length}`);
  expect(await run('await tools.more_get(); return (await tools.open_get()).text')).toBe(SEEN.more);
  expect(await run(`return '${TEXT}'`)).toBe(SEEN.plain);
});

test('with no top-level rules, other entries keep their results and their schemas', async () => {
  const host = await testHost({ plugins });
  expect((await host.call('more_get')).text).toContain('ada@example.com [redacted]');
  expect((await host.call('plain_get')).text).toContain(TEXT);
  const strict = (await toolsOf(host)).filter(({ outputSchema }) => outputSchema?.required);
  expect(strict.map(({ name }) => name)).toEqual(['plain_get', 'open_get']);
});

test('it applies to each plugin of a glob', async () => {
  const folder = project({
    'plugins/crm.mjs': `import { defineTool } from 'flowforge-mcp';
      export const get = defineTool({ name: 'get', description: '${DESCRIPTION}', run: () => '${TEXT}' });`,
  });
  const config = { ...quiet, plugins: [{ use: join(folder, 'plugins/*'), redact: ['email'] }] };
  const client = await connectFirst(serveArgs(config as never));
  expect(textOf(await client.callTool({ name: 'get' }))).toBe(SEEN.plain);
});

test('it applies to a mounted server', async () => {
  const { url } = await startHttp({ ...quiet, plugins: [plugin('crm')] });
  const host = await testHost({ redact: ['email'], mcpServers: { up: { url, redact: [employee] } } });
  expect((await host.call('up_crm_get')).structuredContent).toEqual({ text: SEEN.more });
});

test('a reload that changes it starts no source again', async () => {
  const crm = source('crm', { tools: [tool('get', { run: () => TEXT })] });
  const { url, reload } = await startReloadable({ ...quiet, plugins: [crm.plugin] });
  await reload({ plugins: [{ use: crm.plugin, redact: ['email'] }] });
  expect(textOf((await modern(url).ask('tools/call', { name: 'get' })).result)).toBe(SEEN.plain);
  expect(crm.starts()).toBe(1);
});

test('a wrong rule stops startup, and says where it is written', async () => {
  const wrong = (redact: unknown) => testHost({ plugins: [{ use: plugin('crm'), redact: redact as never }] });
  await expect(wrong(['emial'])).rejects.toThrow(/ plugins\.crm\.redact\.0: .*Did you mean "email"/);
  const apis = { shop: { spec: 'shop.yaml', redact: ['email', { name: 'id', pattern: '(' }] } };
  await expect(testHost({ apis })).rejects.toThrow(/ apis\.shop\.redact\.1\.pattern: .*RE2/);
  await expect(testHost({ redact: true as never })).rejects.toThrow('Give a list, such as [secrets]');
  await expect(wrong(true)).rejects.toThrow(/redact.*false/);
});

test('the audit line counts the redactions', async () => {
  const lines: AuditLine[] = [];
  const listener = guard('audit', (line: AuditLine) => lines.push(line));
  const host = await testHost({ redact: ['email'], plugins: [...plugins, listener] });
  for (const name of ['more_get', 'open_get']) await host.call(name);
  await expect.poll(() => lines.map(({ redactions }) => redactions), { interval: 5 }).toEqual([2, undefined]);
});
