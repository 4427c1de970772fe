// Lazy start, with hosts in this process. hosts.cluster.ts has the slower cases, and stdio.cluster.ts the command line.
import { describe, expect, test } from 'vitest';
import { open } from '../../../store/open.js';
import { startHttp, textOf } from '../../../support/clients.js';
import { notesServer, PLAN, remembered, soon, start, tool } from './support.js';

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
});

test.each([
  [{ url: 'http://127.0.0.1:1/mcp' }, '"lazy: true" goes with "command"'],
  [{ command: 'server', env: { TOKEN: `\${user:TOKEN}` } }, 'Remove "lazy: true"'],
])('lazy is refused beside %j', async (entry, message) => {
  const mcpServers = { notes: { ...entry, lazy: true, required: true } };
  await expect(startHttp({ plugins: [], mcpServers })).rejects.toThrow(message);
});
