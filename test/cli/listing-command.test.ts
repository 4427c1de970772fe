import { mkdtemp, readFile, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { readListing } from '../../core/cli/listing/index.js';
import { parseConfig } from '../../core/config/parse.js';

const { limits } = parseConfig({});
let folder: string;

beforeEach(async () => {
  folder = await mkdtemp(join(tmpdir(), 'listing-'));
  vi.stubEnv('PIDS', join(folder, 'pids'));
});

afterEach(async () => {
  vi.unstubAllEnvs();
  await rm(folder, { recursive: true });
});

async function namesFrom(script: string, timeoutMs = 20_000): Promise<string[]> {
  const record = `(await import('node:fs')).appendFileSync(process.env.PIDS, process.pid + ' ');`;
  const command = [process.execPath, '--input-type=module', '--eval', record + script];
  return (await readListing({ command }, { timeoutMs, limits })).map(({ name }) => name);
}

async function expectAllEnded(): Promise<void> {
  const pids = (await readFile(join(folder, 'pids'), 'utf8')).trim().split(' ');
  await vi.waitFor(() => {
    for (const pid of pids) expect(() => process.kill(Number(pid), 0)).toThrow('ESRCH');
  });
}

/** A 2025 server without an SDK. `list` is an expression of `params`; `unknown` runs for any other request. */
const bare = (list: string, unknown = `send({ error: { code: -32601, message: 'Unknown' } })`) => `
  for await (const line of (await import('node:readline')).createInterface({ input: process.stdin })) {
    const { id, method, params } = JSON.parse(line);
    const send = (body) => console.log(JSON.stringify({ jsonrpc: '2.0', id, ...body }));
    const serverInfo = { name: 'bare', version: '1' };
    if (method === 'initialize') send({ result: { protocolVersion: '2025-06-18', capabilities: { tools: {} }, serverInfo } });
    else if (method === 'tools/list') send({ result: ${list} });
    else if (id !== undefined) { ${unknown} }
  }`;

const ONE = `{ tools: [{ name: 'a' }] }`;

test('follows the pages of a 2025 server, past a badly formed tool', async () => {
  const pages = `params.cursor ? { tools: [{ name: 'b' }], nextCursor: null } : { tools: [{ name: 'a' }, 5], nextCursor: 'x' }`;
  expect(await namesFrom(bare(pages))).toEqual(['a', '(unnamed tool 2)', 'b']);
  await expectAllEnded();
});

test('lists a server that speaks only 2026-07-28, past a badly formed tool', async () => {
  const script = `
    import { Server } from '@modelcontextprotocol/server';
    import { serveStdio } from '@modelcontextprotocol/server/stdio';
    serveStdio(() => {
      const server = new Server({ name: 'modern', version: '1' }, { capabilities: { tools: {} } });
      server.setRequestHandler('tools/list', () => ({ tools: [{ name: 'a', description: 5 }] }));
      return server;
    }, { legacy: 'reject' });`;
  expect(await namesFrom(script)).toEqual(['a']);
  await expectAllEnded();
});

test.each([
  ['ignores', ''],
  ['exits on', 'process.exit(1)'],
])('lists a 2025 server that %s the 2026 probe', async (_, unknown) => {
  expect(await namesFrom(bare(ONE, unknown), 9000)).toEqual(['a']);
});

test('passes the environment on', async () => {
  vi.stubEnv('TOOL_NAME', 'from_env');
  expect(await namesFrom(bare('{ tools: [{ name: process.env.TOOL_NAME }] }'))).toEqual(['from_env']);
});

test.each([
  [`{ tools: [], nextCursor: params.cursor === 'x' ? 'y' : 'x' }`, /repeats a pagination cursor/],
  [`{ tools: [], nextCursor: 2 }`, /"nextCursor" is not a string/],
  [`{ items: [] }`, /no "tools" array/],
])('refuses the result %s', async (list, message) => {
  await expect(namesFrom(bare(list))).rejects.toThrow(message);
  await expectAllEnded();
});

test('ends a server that never answers and ignores SIGTERM', async () => {
  const script = `process.on('SIGTERM', () => {}); setInterval(() => {}, 1000);`;
  await expect(namesFrom(script, 1500)).rejects.toThrow(/within 1.5 s/);
  await expectAllEnded();
});

test('quotes the stderr of a server that dies, as plain text', async () => {
  const listing = namesFrom(String.raw`console.error('\x1b[2JNo key\b\n::error::x'); process.exit(3);`);
  await expect(listing).rejects.toThrow('\n  | No key\\u0008\n  | \\::error::x');
});

test("masks the environment's secrets in a server's stderr", async () => {
  vi.stubEnv('SHOP_TOKEN', 's3cret-of-the-shop');
  const listing = namesFrom(`console.error('Bad token', process.env.SHOP_TOKEN); process.exit(3);`);
  await expect(listing).rejects.toThrow('| Bad token ***');
});

test('a list of many pages is held to limits.listBytes', async () => {
  const pages = `{ tools: [{ name: 'x'.repeat(1000) }], nextCursor: String(id) }`;
  const command = [process.execPath, '--input-type=module', '--eval', bare(pages)];
  const listing = readListing({ command }, { timeoutMs: 20_000, limits: { ...limits, listBytes: 10_000 } });
  await expect(listing).rejects.toThrow('limits.listBytes');
});

test.each([
  [[], /No command follows/],
  [
    ['no-such-mcp-server', '--key=secret'],
    /^(?!.*secret).*"no-such-mcp-server" cannot be started \(ENOENT\)/,
  ],
])('cannot start %j', async (command, message) => {
  await expect(readListing({ command }, { timeoutMs: 5000, limits })).rejects.toMatchObject({
    code: 'config',
    message: expect.stringMatching(message),
  });
});
