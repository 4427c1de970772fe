// A server that asks for roots as it starts and when they change, as file servers do, and never within a call.
import { pathToFileURL } from 'node:url';
import { ListRootsRequestSchema } from '@modelcontextprotocol/sdk/types.js';
import { expect, test } from 'vitest';
import { connectFirst, connectSecond, type Message, serveArgs, textOf } from '../../support/clients.js';
import { project, run } from '../../support/process.js';
import { eventually, mount } from './gateway.js';

const SERVER = `
import { createInterface } from 'node:readline';
const send = (message) => console.log(JSON.stringify({ jsonrpc: '2.0', ...message }));
let roots = 'unanswered';
createInterface(process.stdin).on('line', (line) => {
  const { id, method, result } = JSON.parse(line);
  if (!method) roots = result?.roots.map(({ uri }) => uri).join() ?? 'declined';
  else if (/initialized|roots.list_changed/.test(method)) send({ id: 'roots', method: 'roots/list' });
  else if (method === 'initialize')
    send({ id, result: { protocolVersion: '2025-11-25', capabilities: { tools: {} }, serverInfo: { name: 'files', version: '1' } } });
  else if (method === 'tools/list')
    send({ id, result: { tools: [{ name: 'roots', description: 'Name the open folders.', inputSchema: { type: 'object' } }] } });
  else if (method === 'tools/call') send({ id, result: { content: [{ type: 'text', text: roots }] } });
  else if (id !== undefined) send(method === 'ping' ? { id, result: {} } : { id, error: { code: -32601, message: 'No' } });
});`;

const entry = (more = {}) => ({
  command: process.execPath,
  args: ['files.mjs'],
  cwd: project({ 'files.mjs': SERVER }),
  required: true,
  ...more,
});
const onStdio = (mcpServers: Message = { files: entry() }) =>
  serveArgs({ plugins: [], mcpServers, limits: { loadMs: 50_000 } });
const rootsOf = async (client: Message, server = 'files') =>
  textOf(await client.callTool({ name: `${server}_roots` }));

test('gets the roots of a stdio client and their changes, with perCaller too, but not with "roots: false"', async () => {
  let uri = 'file:///first';
  const servers = { shared: entry(), own: entry({ perCaller: true }), denied: entry({ roots: false }) };
  const client = await connectFirst(onStdio(servers), { roots: { listChanged: true } });
  client.setRequestHandler(ListRootsRequestSchema, () => ({ roots: [{ uri }] }));
  const expectRoots = async (expected: string) => {
    for (const server of ['shared', 'own'])
      await eventually(async () => expect(await rootsOf(client, server), server).toBe(expected));
    expect(await rootsOf(client, 'denied')).toBe('declined');
  };

  await expectRoots('file:///first');
  uri = 'file:///second';
  await client.sendRootsListChanged();
  await expectRoots('file:///second');
});

test('gets those of a 2026 client before its first call runs', async () => {
  const client = await connectSecond(onStdio(), { roots: {} });
  client.setRequestHandler('roots/list', () => ({ roots: [{ uri: 'file:///work' }] }));

  expect(await rootsOf(client)).toBe('file:///work');
});

test("is declined over HTTP, where no client's roots stand for all", async () => {
  const client = await connectSecond((await mount({ files: entry() })).url, { roots: {} });
  client.setRequestHandler('roots/list', () => ({ roots: [{ uri: 'file:///work' }] }));

  expect(await rootsOf(client)).toBe('declined');
});

test('gets those of `call --root`, and none without the flag', async () => {
  const [, ...config] = onStdio();
  const folder = project();
  const [given, absent] = await Promise.all([
    run(['call', 'files_roots', '--root', folder, ...config]),
    run(['call', 'files_roots', ...config]),
  ]);

  expect(given.stdout).toContain(pathToFileURL(folder).href);
  expect(absent.stdout).toBe('declined\n');
});
