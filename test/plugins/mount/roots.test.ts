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
const onStdio = (more = {}) =>
  serveArgs({ plugins: [], mcpServers: { files: entry(more) }, limits: { loadMs: 50_000 } });
const rootsOf = async (client: Message) => textOf(await client.callTool({ name: 'files_roots' }));

test.each([false, true])(
  "gets a stdio client's roots, and their changes (perCaller: %s)",
  async (perCaller) => {
    let uri = 'file:///first';
    const client = await connectFirst(onStdio({ perCaller }), { roots: { listChanged: true } });
    client.setRequestHandler(ListRootsRequestSchema, () => ({ roots: [{ uri }] }));

    await eventually(async () => expect(await rootsOf(client)).toBe('file:///first'));
    uri = 'file:///second';
    await client.sendRootsListChanged();
    await eventually(async () => expect(await rootsOf(client)).toBe('file:///second'));
  },
);

test('gets those of a 2026 client before its first call runs', async () => {
  const client = await connectSecond(onStdio(), { roots: {} });
  client.setRequestHandler('roots/list', () => ({ roots: [{ uri: 'file:///work' }] }));

  expect(await rootsOf(client)).toBe('file:///work');
});

test('is declined with "roots: false"', async () => {
  const client = await connectFirst(onStdio({ roots: false }), { roots: {} });
  client.setRequestHandler(ListRootsRequestSchema, () => ({ roots: [{ uri: 'file:///work' }] }));

  expect(await rootsOf(client)).toBe('declined');
});

test("is declined over HTTP, where no client's roots stand for all", async () => {
  const client = await connectSecond((await mount({ files: entry() })).url, { roots: {} });
  client.setRequestHandler('roots/list', () => ({ roots: [{ uri: 'file:///work' }] }));

  expect(await rootsOf(client)).toBe('declined');
});

test('gets those of `call --root`, and none without the flag', async () => {
  const [, ...config] = onStdio();
  const folder = project();

  expect((await run(['call', 'files_roots', '--root', folder, ...config])).stdout).toContain(
    pathToFileURL(folder).href,
  );
  expect((await run(['call', 'files_roots', ...config])).stdout).toBe('declined\n');
});
