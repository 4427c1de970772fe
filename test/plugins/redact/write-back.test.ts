import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { type Call, type Store, z } from 'flowforge-mcp';
import { expect, onTestFinished, test, vi } from 'vitest';
import { REMEMBER_MS, Recipients } from '../../../plugins/redact/recipients.js';
import { session, startReloadable, textOf } from '../../support/clients.js';
import { project, ROOT } from '../../support/process.js';
import { testHost, tool } from '../../support/test-host.js';

const REFUSED = /was not run: its arguments contain \[redacted\].*Edit only the parts without it/;
const MARKED = { file: { lines: ['to: [redacted]'] } };
const input = z.object({ file: z.unknown().describe('What to write.') });
const tools = [
  tool('read', { annotations: { readOnlyHint: true }, run: () => 'to: ada@example.com' }),
  tool('grep', { annotations: { readOnlyHint: true }, input }),
  tool('write', { input }),
];
const config = { redact: ['email'], plugins: [tools] };
const as = (sub: string) => ({ sub, scopes: [] });

test('only a caller who was given the marker is kept from writing it, and only for a day', async () => {
  const host = await testHost({ ...config, caller: as('one') });
  expect((await host.call('write', MARKED)).text).toBe('write');
  await host.call('read');
  const encoded = Buffer.from('to: [redacted]').toString('base64');
  for (const file of [MARKED.file, { '[redacted]': 1 }, encoded, 'crm://%5Bredacted%5D'])
    expect((await host.call('write', { file })).text).toMatch(REFUSED);
  expect((await host.call('write', { file: 'to: nobody' })).text).toBe('write');
  expect((await host.call('grep', MARKED)).text).toBe('grep');
  expect((await (await host.as(as('other'))).call('write', MARKED)).text).toBe('write');
  vi.useFakeTimers({ toFake: ['Date'], now: Date.now() + 1.1 * REMEMBER_MS });
  onTestFinished(() => void vi.useRealTimers());
  expect((await host.call('write', MARKED)).text).toBe('write');
});

test('a script may name the marker, but not write it back', async () => {
  const host = await testHost({ ...config, code: true });
  const run = async (code: string) => (await host.call('run_code', { code })).text;
  expect(await run('await tools.write({ file: await tools.read() })')).toMatch(REFUSED);
  expect(await run("return (await tools.read()).includes('[redacted]')")).toBe('true');
});

test('without authentication it holds across sessions and reloads', async () => {
  const { url, reload } = await startReloadable({ ...config, preset: 'essential', lock: 'off' });
  await (await session(url)).ask('tools/call', { name: 'read' });
  await reload({ redact: ['email', 'card'] });
  const { result } = await (await session(url)).ask('tools/call', { name: 'write', arguments: MARKED });
  expect(textOf(result)).toMatch(REFUSED);
});

test('it holds on another host with the same store', async () => {
  const shared = { ...config, store: join(project(), 'store.db'), caller: as('one') };
  const [first, second] = [await testHost(shared), await testHost(shared)];
  await first.call('read');
  expect((await second.call('write', MARKED)).text).toMatch(REFUSED);
});

function recipientsOver(store: Partial<Store>) {
  const call = { ctx: { callerId: 'one', log: { warn() {} } } } as unknown as Call;
  return { call, recipients: new Recipients({ isExplicit: true, ...store } as Store, {} as never) };
}

test('many results cost one write, in the stored format', async () => {
  const stored = JSON.parse(readFileSync(join(ROOT, 'test/fixtures/redact-1.json'), 'utf8'));
  vi.useFakeTimers({ toFake: ['Date'], now: 0 });
  onTestFinished(() => void vi.useRealTimers());
  const set = vi.fn(async () => {});
  const { call, recipients } = recipientsOver({ set, get: async () => undefined });
  for (let count = 0; count < 50; count++) await recipients.add(call);
  expect(set.mock.calls).toEqual([[stored.key, stored.value, { ttlMs: stored.value.until }]]);
  expect(await recipientsOver({ get: async () => stored.value }).recipients.has(call)).toBe(true);
});

test('when the store fails, results still go out and the marker is not written', async () => {
  const { call, recipients } = recipientsOver({ get: () => Promise.reject(new Error('away')) });
  await expect(recipients.has(call)).rejects.toThrow('away');
  await recipients.add(call);
  expect(await recipients.has(call)).toBe(true);
});
