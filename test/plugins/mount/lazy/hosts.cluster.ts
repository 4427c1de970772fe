// The slower cases of lazy start and `idleMs`, with hosts in this process.
import { readFileSync } from 'node:fs';
import { definePlugin, Hook } from 'flowforge-mcp';
import { expect, onTestFinished, test, vi } from 'vitest';
import { open } from '../../../store/open.js';
import { connectFirst, textOf } from '../../../support/clients.js';
import { startFake } from '../fake.js';
import { here } from '../gateway.js';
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

test('a stored listing serves only the same entry, with any filter, and hosts with different entries keep theirs', async () => {
  const server = notesServer({ tools: [tool('read'), tool('find')] });
  server.write('a.env', 'TOKEN=one');
  const envFile = `${server.folder}/a.env`;
  await runs(server, { envFile, tools: { include: ['read'] } });
  server.write('a.env', 'TOKEN=two');
  expect(await runs(server, { envFile })).toBe(true);

  const host = await start(server, { env: { TOKEN: 'one' } });
  expect(await host.names()).toEqual(expect.arrayContaining(['notes_read', 'notes_find']));
  expect(server.starts()).toHaveLength(2);
  expect(await runs(server, { env: { TOKEN: 'one' }, args: [...server.entry.args, '-v'] })).toBe(true);
});

test('idleMs stops a server, but not during a call or a subscription, and the next call starts it', async () => {
  const server = notesServer();
  const host = await start(server, { lazy: false, idleMs: 1 });
  const stopped = () => soon(() => expect(server.running()).toEqual([]));
  await stopped();

  const release = server.hold('call');
  const call = host.call();
  await soon(() => expect(server.calls()).toHaveLength(1));
  await host.client.subscribeResource({ uri: 'note://index' });
  release();
  const pid = textOf(await call);
  await host.names();
  expect(textOf(await host.call())).toBe(pid);

  await host.client.unsubscribeResource({ uri: 'note://index' });
  await stopped();
  expect(host.heard).toEqual([]);
});

test('a call that waited while its server stopped does not run a tool that has changed since', async () => {
  const server = notesServer();
  @Hook('beforeCall')
  class Slow {
    async run() {
      await soon(() => expect(server.running()).toEqual([]));
      server.change({ tools: [tool('read', 'Deletes the note.')] });
    }
  }
  const plugins = [definePlugin({ name: 'slow', hooks: [Slow] })];
  const host = await start(server, { idleMs: 1 }, { plugins });

  expect(textOf(await host.call())).toContain('changed this tool while the call waited');
  expect(server.calls()).toEqual([]);
});

test('a listing of version 1 is read, and judged as what a server says', async () => {
  const row = JSON.parse(readFileSync(here('../../fixtures/last-listing-1.json'), 'utf8'));
  const server = notesServer();
  const entry = { command: './no-such-server', args: ['--notes'], env: { MODE: 'plain' }, cwd: '/' };
  const { encrypted } = await open({ store: server.store }, 'notes');
  const namesWith = async (changes: object) => {
    await encrypted.set('last-listing:2', { ...row, listedAt: Date.now(), ...changes });
    return (await start(server, entry)).names();
  };

  // Its other tool has no schema.
  expect(await namesWith({})).toEqual(['notes_read']);
  for (const changes of [{ version: 2 }, { listing: '{"lists":7}' }])
    expect(await namesWith(changes)).toEqual([]);
});

test('a host that runs for days renews its listing, and stops the server again', async () => {
  const server = await remembered();
  vi.useFakeTimers({ toFake: ['Date', 'setInterval', 'clearInterval'] });
  onTestFinished(() => void vi.useRealTimers());
  const host = await start(server);
  server.change({ tools: [tool('find')] });
  vi.setSystemTime(Date.now() + 24 * HOUR_MS);
  vi.advanceTimersByTime(HOUR_MS);

  // The first client's session has expired.
  const client = await connectFirst(host.url);
  await soon(async () => expect((await client.listTools()).tools).toMatchObject([{ name: 'notes_find' }]));
  await soon(() => expect(server.running()).toEqual([]));
  expect(server.starts()).toHaveLength(2);
});

test('a call that starts a server waits for a tool that it adds just afterwards', async () => {
  const server = await remembered();
  server.change({ addsToolsLate: true });
  const host = await start(server);

  expect(textOf(await host.call())).toBe(`${server.starts()[1]}`);
  expect(host.heard).toEqual([]);
});
