// The slower cases of lazy start and `idleMs`, with hosts in this process.
import { readFileSync } from 'node:fs';
import { expect, onTestFinished, test, vi } from 'vitest';
import { textOf } from '../../../support/clients.js';
import { startFake } from '../fake.js';
import { notesServer, remembered, runs, soon, start, tool } from './support.js';

const HOUR_MS = 3_600_000;

test('stopping the host during a start leaves no child', async () => {
  const server = await remembered();
  const host = await start(server, {}, { limits: { shutdownMs: 1, joinMs: 30_000 } });
  server.hold('start');
  host.call().catch(() => {});
  await soon(() => expect(server.starts()).toHaveLength(2));
  await host.close();
  await soon(() => expect(server.running()).toEqual([]));
  expect(server.starts()).toHaveLength(2);
});

test('a listing is renewed at once when over a day old or from the future, and serves if that fails', async () => {
  const server = await remembered();
  const now = Date.now();
  vi.useFakeTimers({ toFake: ['Date'], now: now + 23 * HOUR_MS });
  onTestFinished(() => void vi.useRealTimers());
  expect(await runs(server)).toBe(false);

  vi.setSystemTime(now + 25 * HOUR_MS);
  server.change({ tools: [tool('find')] });
  const renewed = await start(server);
  await soon(async () => expect(await renewed.names()).toEqual(['notes_find']));
  await renewed.close();

  vi.setSystemTime(now);
  server.change({ exits: true });
  expect(await (await start(server)).names()).toEqual(['notes_find']);
  await soon(() => expect(server.starts().length).toBeGreaterThan(2));
});

test('a damaged store only means an eager start', async () => {
  const server = notesServer();
  server.write('store.db', 'not a database, '.repeat(100));
  expect(textOf(await (await start(server)).call())).toBe(`${server.starts()[0]}`);
  expect(readFileSync(server.store, 'utf8')).toBe('not a database, '.repeat(100));
});

test('idleMs ends the session with a URL, and the next call opens another', async () => {
  const fake = await startFake({
    'tools/list': () => ({ tools: [tool('read')] }),
    'tools/call': () => ({ content: [{ type: 'text', text: 'read' }] }),
  });
  const host = await start(notesServer(), {}, { mcpServers: { notes: { url: fake.url, idleMs: 20 } } });
  await soon(() => expect(fake.sessions.size).toBe(0));
  expect(textOf(await host.call())).toBe('read');
});

test('with perCaller, the first call starts the connection that lists and the caller’s own', async () => {
  const server = await remembered();
  const host = await start(server, { perCaller: true });
  expect(server.running()).toEqual([]);
  expect(Number(textOf(await host.call()))).toBe(server.starts()[2]);
});
