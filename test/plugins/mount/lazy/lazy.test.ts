// Lazy start and `idleMs`, with hosts in this process. stdio.cluster.ts has the command line.
import { readFileSync } from 'node:fs';
import { definePlugin, Hook } from 'flowforge-mcp';
import { describe, expect, test } from 'vitest';
import { open } from '../../../store/open.js';
import { startHttp, textOf } from '../../../support/clients.js';
import { here } from '../gateway.js';
import { notesServer, PLAN, remembered, runs, soon, start, tool } from './support.js';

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

  test('follows a list that changes, holds no secret, and is neither served nor kept when a list fails', async () => {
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
    await expect(second.client.getPrompt({ name: 'notes_greet' })).rejects.toThrow('Unknown prompt');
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
    for (const changes of [{ version: 2 }, { listing: '{"lists":7}' }])
      expect(await namesWith(changes)).toEqual([]);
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
});

test.each([
  [{ url: 'http://127.0.0.1:1/mcp' }, '"lazy: true" goes with "command"'],
  [{ command: 'server', env: { TOKEN: `\${user:TOKEN}` } }, 'Remove "lazy: true"'],
])('lazy is refused beside %j', async (entry, message) => {
  const mcpServers = { notes: { ...entry, lazy: true, required: true } };
  await expect(startHttp({ plugins: [], mcpServers })).rejects.toThrow(message);
});
