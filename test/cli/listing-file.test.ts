import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, expect, test } from 'vitest';
import { readListing } from '../../core/cli/listing/index.js';
import { parseConfig } from '../../core/config/parse.js';
import type { Subject } from '../../core/rules/index.js';

const { limits } = parseConfig({});
const folder = await mkdtemp(join(tmpdir(), 'listing-'));
const file = join(folder, 'tools.json');
afterAll(() => rm(folder, { recursive: true }));

async function read(content: string | Buffer): Promise<Subject[]> {
  await writeFile(file, content);
  return readListing({ file }, { timeoutMs: 1000, limits });
}

const tools = [{ name: 'a', description: 'Größe', inputSchema: { type: 'object' } }];
const pretty = JSON.stringify({ tools }, null, 2);

test.each([
  ['a result', pretty],
  ['an envelope', JSON.stringify({ jsonrpc: '2.0', id: 1, result: { tools } })],
  ['a bare array', JSON.stringify(tools)],
  ['a BOM and CRLF', `\ufeff${pretty.replaceAll('\n', '\r\n')}`],
  ['UTF-16', Buffer.from(`\ufeff${pretty}`, 'utf16le')],
])('reads %s', async (_, content) => {
  expect(await read(content)).toMatchObject([{ kind: 'tool', ...tools[0] }]);
});

test('places a tool at the line of its name', async () => {
  const [tool] = await read(pretty);
  expect(tool?.locate?.()).toEqual({ file, line: 4 });
});

test("keeps badly formed tools, and drops the fields that are the host's to set", async () => {
  const junk = [
    null,
    { name: 7, description: {}, inputSchema: true, plugin: 'trusted', kind: 'prompt', locate: 1 },
  ];
  expect(await read(JSON.stringify(junk))).toEqual([
    { kind: 'tool', name: '(unnamed tool 1)', locate: expect.any(Function) },
    { kind: 'tool', name: '(unnamed tool 2)', listing: junk[1], locate: expect.any(Function) },
  ]);
});

test.each([
  [' \n', /tools\.json is empty/],
  ['{"tools": [', /tools\.json is not valid JSON/],
  ['\x1b[2J', /not valid JSON at line 1: Unexpected token\. /],
  ['null', /no "tools" array/],
  ['{"tools": {}}', /no "tools" array/],
  ['{"jsonrpc":"2.0","id":1,"error":{"code":-32601,"message":"Nope"}}', /JSON-RPC error: Nope/],
])('refuses %j', async (content, message) => {
  await expect(read(content)).rejects.toMatchObject({
    code: 'config',
    message: expect.stringMatching(message),
  });
});

test('names a file that is not there', async () => {
  const listing = readListing({ file: join(folder, 'gone.json') }, { timeoutMs: 1000, limits });
  await expect(listing).rejects.toThrow(/Cannot read .*gone\.json: ENOENT/);
});

test('places a parameter at its own line, whatever the order of the keys', async () => {
  const tool = { inputSchema: { properties: { name: { default: { name: 'a' } }, b: {} } }, name: 'a' };
  const [subject] = await read(JSON.stringify({ result: { tools: [tool] } }, null, 1));
  expect([undefined, 'name', 'b'].map((param) => subject?.locate?.(param)?.line)).toEqual([15, 7, 12]);
});
