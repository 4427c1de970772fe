// Lazy start and `idleMs`, with hosts in this process. stdio.cluster.ts has the command line.
import { readFileSync } from 'node:fs';
import { type ConfigInput, definePlugin, Hook } from 'flowforge-mcp';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { open } from '../../../store/open.js';
import { connectFirst, type Message, startHttp, textOf } from '../../../support/clients.js';
import { startFake } from '../fake.js';
import { here } from '../gateway.js';
import { notesServer, PLAN, tool } from './support.js';

type Server = ReturnType<typeof notesServer>;

const HOUR_MS = 3_600_000;
const soon = <T>(check: () => T | Promise<T>) => vi.waitFor(check, { timeout: 30_000, interval: 5 });

async function start({ entry, store }: Server, more: object = {}, config: ConfigInput = {}) {
  const host = await startHttp({
    plugins: [],
    store,
    limits: { joinMs: 30_000, loadMs: 30_000, shutdownMs: 10_000 },
    mcpServers: { notes: { ...entry, lazy: true, ...more } },
    ...config,
  });
  const client = await connectFirst(host.url);
  const heard: string[] = [];
  client.fallbackNotificationHandler = async ({ method }) => void heard.push(method);
  return {
    url: host.url,
    client,
    heard,
    call: (args: Message = {}, signal?: AbortSignal): Promise<Message> =>
      client.callTool({ name: 'notes_read', arguments: args }, undefined, { signal }),
    names: async () => (await client.listTools()).tools.map(({ name }) => name),
    async close() {
      await client.close();
      host.hangUp();
      await host.close();
    },
  };
}

/** Starts a host and stops it. Says whether that ran the server. */
async function runs(...args: Parameters<typeof start>) {
  const before = args[0].starts().length;
  await (await start(...args)).close();
  return args[0].starts().length > before;
}

async function remembered(changes?: object) {
  const server = notesServer(changes);
  await runs(server);
  return server;
}

describe('from its second start', () => {
  test('all is listed as before with no child, and first requests share one start', async () => {
    const server = notesServer();
    const listed = ({ client }: Awaited<ReturnType<typeof start>>) =>
      Promise.all([
        client.getInstructions(),
        client.listTools(),
        client.listPrompts(),
        client.listResources(),
        client.listResourceTemplates(),
      ]);
    const first = await start(server, { required: true });
    const before = await listed(first);
    await first.close();

    const host = await start(server, { required: true });
    const { client } = host;
    expect(await listed(host)).toEqual(before);
    expect(before[0]).toContain(PLAN.instructions);
    await Promise.all([client.ping(), client.setLoggingLevel('debug')]);
    expect((await fetch(new URL('/ready', host.url))).status).toBe(200);
    expect(server.starts()).toHaveLength(1);

    const release = server.hold('start');
    const cancel = new AbortController();
    const cancelled = host.call({}, cancel.signal).catch(() => 'cancelled');
    await soon(() => expect(server.starts()).toHaveLength(2));
    const others = Promise.all([
      host.call(),
      client.readResource({ uri: 'note://notes/1' }),
      client.complete({
        ref: { type: 'ref/prompt', name: 'notes_greet' },
        argument: { name: 'who', value: '' },
      }),
    ]);
    cancel.abort();
    expect(await cancelled).toBe('cancelled');
    await host.names();
    release();

    const [called, read, { completion }] = await others;
    expect(server.starts().slice(1)).toEqual([Number(textOf(called))]);
    expect([read.contents[0], completion.values]).toMatchObject([{ text: 'read' }, ['done']]);
    expect(server.calls()).toEqual(['read']);
    expect(host.heard).toEqual([]);
  });

  test('a failed start keeps the listing, and each start puts the fresh one before its call', async () => {
    const server = await remembered();
    const host = await start(server);

    server.change({ exits: true });
    expect(textOf(await host.call())).toMatch(/"notes" is unavailable: it exited with status 3.*did not run/);
    expect(await host.names()).toEqual(['notes_read']);

    server.change({ tools: [tool('read'), tool('find')] });
    expect(textOf(await host.call({ crash: true }))).toContain('The outcome is unknown');
    await soon(() => expect(host.heard).toEqual(['notifications/tools/list_changed']));

    server.change({ tools: [tool('read', 'Reads a note.\u{E0049}\u{E0067}\u{E006E}\u202E'), tool('find')] });
    await expect(host.call()).rejects.toThrow(/notes_read/);
    expect(await host.names()).toEqual(['notes_find']);
    expect(server.calls()).toEqual(['read']);
  });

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
});

describe('the stored listing', () => {
  test('serves only the same entry, with any filter, and hosts with different entries keep theirs', async () => {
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

  test('is renewed at once when over a day old or from the future, and serves if that fails', async () => {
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

  test('follows a list that changes, holds no secret, and is deleted when a list fails', async () => {
    const secret = 'Zq8-correct-horse-4471';
    const [server, env] = [notesServer(), { API_TOKEN: secret }];
    const first = await start(server, { env });
    server.change({
      tools: [tool('read', `Reads a note with the key ${secret}.`), tool('find')],
    });
    await first.call({ announce: true });
    await soon(async () => expect(await first.names()).toHaveLength(2));
    await first.close();

    const store = await open({ store: server.store }, 'notes');
    const rows = JSON.stringify(await store.encrypted.list());
    expect(rows).toContain('with the key [redacted]');
    expect(rows).not.toContain(secret);
    expect(await store.list()).toEqual([]);

    server.change({ fails: 'prompts' });
    const second = await start(server, { env });
    expect(await second.names()).toHaveLength(2);
    await second.call();
    await second.close();
    expect(await store.encrypted.list()).toEqual([]);
  });

  test('of version 1 is read, and judged as what a server says', async () => {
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
    for (const changes of [{ version: 2 }, { listing: '{"lists":' }, { listing: '{"lists":7}' }])
      expect(await namesWith(changes)).toEqual([]);
  });

  test('in a damaged store only means an eager start', async () => {
    const server = notesServer();
    server.write('store.db', 'not a database, '.repeat(100));
    expect(textOf(await (await start(server)).call())).toBe(`${server.starts()[0]}`);
    expect(readFileSync(server.store, 'utf8')).toBe('not a database, '.repeat(100));
  });
});

describe('idleMs', () => {
  test('stops a server, but not during a call or a subscription, and the next call starts it', async () => {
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

  test('ends the session with a URL, and the next call opens another', async () => {
    const fake = await startFake({
      'tools/list': () => ({ tools: [tool('read')] }),
      'tools/call': () => ({ content: [{ type: 'text', text: 'read' }] }),
    });
    const host = await start(notesServer(), {}, { mcpServers: { notes: { url: fake.url, idleMs: 20 } } });
    await soon(() => expect(fake.sessions.size).toBe(0));
    expect(textOf(await host.call())).toBe('read');
  });
});

test('with perCaller, the first call starts the connection that lists and the caller’s own', async () => {
  const server = await remembered();
  const host = await start(server, { perCaller: true });
  expect(server.running()).toEqual([]);
  expect(Number(textOf(await host.call()))).toBe(server.starts()[2]);
});

test.each([
  [{ url: 'http://127.0.0.1:1/mcp' }, '"lazy: true" goes with "command"'],
  [{ command: 'server', env: { TOKEN: '${user:TOKEN}' } }, 'Remove "lazy: true"'],
])('lazy is refused beside %j', async (entry, message) => {
  const mcpServers = { notes: { ...entry, lazy: true, required: true } };
  await expect(startHttp({ plugins: [], mcpServers })).rejects.toThrow(message);
});
