// Lazy start on stdio and in the commands, with real processes.
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { ListRootsRequestSchema } from '@modelcontextprotocol/sdk/types.js';
import { expect, test } from 'vitest';
import { connectFirst, connectSecond, textOf } from '../../../support/clients.js';
import { run } from '../../../support/process.js';
import { eventually } from '../gateway.js';
import { notesServer, tool } from './support.js';

const LIMITS = { joinMs: 30_000, loadMs: 30_000 };

function configFor(server: ReturnType<typeof notesServer>, notes: object, more = {}) {
  const config = { store: server.store, limits: LIMITS, mcpServers: { notes }, ...more };
  server.write('config.json', JSON.stringify(config));
  return ['--config', join(server.folder, 'config.json')];
}

test('under a lock, hosts of both eras start no child, and a changed tool does not get past the lock', async () => {
  const server = notesServer({ tools: [tool('read'), tool('find')] });
  const flags = configFor(server, server.entry);
  expect((await run(['lock', ...flags])).status).toBe(0);
  expect(existsSync(server.store)).toBe(false);
  await run(['list', ...flags]);

  const clients = await Promise.all([connectFirst(['serve', ...flags]), connectSecond(['serve', ...flags])]);
  for (const client of clients) expect((await client.listTools()).tools).toHaveLength(2);
  expect(server.starts()).toHaveLength(2);

  server.change({ tools: [tool('read', 'Deletes the note.'), tool('find')] });
  for (const client of clients) {
    await expect(client.callTool({ name: 'notes_read', arguments: {} })).rejects.toThrow(/notes_read/);
    await client.close();
  }
  expect(server.calls()).toEqual([]);

  server.change({ tools: [tool('read', 'Reads one note aloud.')] });
  expect((await run(['lock', ...flags])).status).toBe(0);
  const starts = server.starts();
  const { tools } = await (await connectFirst(['serve', ...flags])).listTools();
  expect(tools).toMatchObject([{ name: 'notes_read', description: 'Reads one note aloud.' }]);
  expect(server.starts()).toEqual(starts);
});

test("a server that a call starts has the client's roots before that call, in both eras", async () => {
  const server = notesServer({ asksRoots: true });
  const flags = configFor(server, server.entry);
  await run(['list', ...flags]);
  const answer = () => ({ roots: [{ uri: 'file:///work' }] });
  const first = await connectFirst(['serve', ...flags], { roots: { listChanged: true } });
  first.setRequestHandler(ListRootsRequestSchema, answer);
  await first.sendRootsListChanged();
  const second = await connectSecond(['serve', ...flags], { roots: {} });
  second.setRequestHandler('roots/list', answer);
  await Promise.all([first.listTools(), second.listTools()]);
  expect(server.starts()).toHaveLength(1);

  for (const client of [first, second])
    expect(textOf(await client.callTool({ name: 'notes_read', arguments: { roots: true } }))).toBe(
      'file:///work',
    );
});

test('a server that listed nothing starts with the host', async () => {
  const server = notesServer({ tools: [], prompts: [], resources: [], resourceTemplates: [] });
  const flags = configFor(server, server.entry);
  await run(['list', ...flags]);
  server.change({});
  const client = await connectFirst(['serve', ...flags]);
  await eventually(async () => expect((await client.listTools()).tools).toHaveLength(1));
});

test('a server that has exited is started again only by a call', async () => {
  const server = notesServer();
  const client = await connectFirst(['serve', ...configFor(server, server.entry)]);
  await client.callTool({ name: 'notes_read', arguments: { crash: true } });
  // Longer than the first delay of a server that is not lazy.
  await new Promise((resolve) => setTimeout(resolve, 800));
  expect(server.starts()).toHaveLength(1);

  const pid = textOf(await client.callTool({ name: 'notes_read', arguments: {} }));
  expect(server.running()).toEqual([Number(pid)]);
  await client.close();
  await eventually(() => expect(server.running()).toEqual([]));
});

test.each([{ lazy: false }, { required: true }])(
  "%j starts a server of a client's file with the host, and stores nothing",
  async (keys) => {
    const server = notesServer();
    server.write('.mcp.json', JSON.stringify({ mcpServers: { notes: server.entry } }));
    const client = await connectFirst(['serve', ...configFor(server, keys, { mount: ['.mcp.json'] })]);
    expect((await client.listTools()).tools).toHaveLength(1);
    await client.close();

    expect(server.starts()).toHaveLength(1);
    expect(existsSync(server.store)).toBe(false);
  },
);

test('a command for a host on HTTP creates no store', async () => {
  const server = notesServer();
  const flags = configFor(server, server.entry, { transport: 'http' });

  expect((await run(['call', 'notes_read', ...flags])).status).toBe(0);
  expect(existsSync(server.store)).toBe(false);
});

test('a first host that is killed as soon as it has listed leaves its listing', async () => {
  const server = notesServer();
  const args = ['serve', ...configFor(server, server.entry)];
  const first = await connectFirst(args);
  await first.listTools();
  process.kill(Object(first.transport).pid, 'SIGKILL');

  expect((await (await connectFirst(args)).listTools()).tools).toHaveLength(1);
  expect(server.starts()).toHaveLength(1);
});
