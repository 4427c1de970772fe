// Requests that arrive while a server starts for the first time, as a host starts or reloads.
import { expect, onTestFinished, test } from 'vitest';
import { parseConfig } from '../../../../core/config/parse.js';
import { startHost } from '../../../../core/host/index.js';
import { connectFirst, textOf } from '../../../support/clients.js';
import { notesServer, soon, start, tool } from './support.js';

const READ = { name: 'notes_read', arguments: {} };

test('a call waits for the server that its name points to, with progress, and no other name waits', async () => {
  const server = notesServer();
  const release = server.hold('start');
  const { client } = await start(server, { lazy: false }, { limits: { joinMs: 0 } });
  const progress: unknown[] = [];
  const called = client.callTool(READ, undefined, { onprogress: (one) => progress.push(one) });
  const mistyped = client.callTool({ name: 'notes_nothing' }).catch(String);
  const prompt = client.getPrompt({ name: 'notes_greet' });
  await expect(client.callTool({ name: 'other_read' })).rejects.toThrow('Unknown tool');
  await soon(() => expect(progress[0]).toEqual({ progress: 0, message: 'Waiting for "notes" to start' }));
  release();

  expect(textOf(await called)).toBe(`${server.starts()[0]}`);
  expect(await prompt).toEqual({ messages: [] });
  expect(await mistyped).toContain('Unknown tool');
});

test('a caller whose scopes or profile leave the server out does not learn of it by waiting', async () => {
  const server = notesServer();
  server.hold('start');
  const key = 'reader-0123456789abcdef0123456789abcdef';
  const { url } = await serve({
    limits: { joinMs: 0 },
    auth: { type: 'api-key', keys: [{ name: 'reader', secret: key, scopes: [] }] },
    mcpServers: { notes: { ...server.entry, scopes: ['notes'] }, open: server.entry },
    profiles: { narrow: { tools: { include: ['notes_*'] } } },
  });
  const client = await connectFirst(url, {}, { authorization: `Bearer ${key}` });
  const narrow = await connectFirst(`${url}/narrow`, {}, { authorization: `Bearer ${key}` });

  await expect(client.callTool(READ)).rejects.toThrow('Unknown tool');
  await expect(narrow.callTool({ name: 'open_read' })).rejects.toThrow('Unknown tool');
});

test('a reload to an entry that is slow to start keeps the tools listed, and calls go to the new server', async () => {
  const [old, next] = [notesServer(), notesServer({ tools: [tool('read'), tool('find')] })];
  const host = await serve({ limits: { joinMs: 30_000 }, mcpServers: { notes: old.entry } });
  const client = await connectFirst(host.url);
  const names = async () => (await client.listTools()).tools.map(({ name }) => name);
  const release = next.hold('start');
  await host.reload({ limits: { loadMs: 500 }, mcpServers: { notes: next.entry } });

  expect(await names()).toEqual(['notes_read']);
  const called = client.callTool(READ);
  await soon(() => expect(old.running()).toEqual([]));
  release();
  expect(textOf(await called)).toBe(`${next.starts()[0]}`);
  expect((await names()).sort()).toEqual(['notes_find', 'notes_read']);
});

async function serve(config: object) {
  const common = { transport: 'http', http: { port: 0 }, log: { level: 'silent' }, plugins: [] };
  const host = await startHost(parseConfig({ ...common, ...config }));
  onTestFinished(host.close);
  return {
    ...(await host.listen()),
    reload: (next: object) => host.reload(parseConfig({ ...common, ...next })),
  };
}
