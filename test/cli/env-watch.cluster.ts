// `.env` and a middleware file under `serve --watch`, with real processes.
import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
import { expect, onTestFinished, test, vi } from 'vitest';
import { BIN, project, run, writeFiles } from '../support/process.js';

const SERVER = `import { createInterface } from 'node:readline';
  const tools = [{ name: 'env', description: 'Give the variables of this server.', inputSchema: { type: 'object' } }];
  const { WORD, SHOP_WORD, SHOP_TOKEN, GIVEN } = process.env;
  const text = JSON.stringify({ pid: process.pid, WORD, SHOP_WORD, SHOP_TOKEN, GIVEN });
  for await (const line of createInterface(process.stdin)) {
    const { id, method, params } = JSON.parse(line);
    const result = {
      initialize: { protocolVersion: params?.protocolVersion, capabilities: { tools: {} }, serverInfo: { name: 's', version: '1' } },
      'tools/list': { tools },
      'tools/call': { content: [{ type: 'text', text }] },
    }[method];
    const answer = result ? { result } : { error: { code: -32601, message: 'Unknown' } };
    if (id !== undefined) console.log(JSON.stringify({ jsonrpc: '2.0', id, ...answer }));
  }`;
const TOKEN = 'x7Kq92mfLs81hdTz';
const server = (env: object) => ({ command: process.execPath, args: ['server.mjs'], env });
const eventually = (check: () => unknown) => vi.waitFor(check, { timeout: 30_000, interval: 50 });

async function watching(files: Record<string, string>) {
  const cwd = project(files);
  const client = new Client({ name: 'test', version: '1' });
  const args = [BIN, 'serve', '--watch'];
  await client.connect(new StdioClientTransport({ command: process.execPath, args, cwd, stderr: 'ignore' }));
  onTestFinished(() => client.close());
  return {
    cwd,
    text: async (name: string): Promise<string> => (await client.callTool({ name })).content[0].text,
  };
}

test('a new, changed or removed value restarts only the server that uses it, and no server gets the rest', async () => {
  const mcpServers = {
    a: server({ WORD: `\${SHOP_WORD:-none}` }),
    b: server({}),
    c: server({ GIVEN: `\${SHOP_TOKEN:-}` }),
  };
  const { cwd, text } = await watching({
    'flowforge.config.json': JSON.stringify({ mcpServers, store: ':memory:' }),
    'server.mjs': SERVER,
  });
  const seen = async (name: string) => JSON.parse(await text(`${name}_env`));
  const sees = (WORD: string) =>
    eventually(async () => expect(await seen('a')).toEqual({ pid: expect.any(Number), WORD }));
  const other = await seen('b');
  await sees('none');
  for (const word of ['one', 'two']) {
    writeFiles(cwd, { '.env': `SHOP_WORD=${word}\nSHOP_TOKEN=${TOKEN}` });
    await sees(word);
  }
  expect((await seen('c')).GIVEN).toMatch(/redacted/i);
  rmSync(join(cwd, '.env'));
  await sees('none');
  expect(await seen('b')).toEqual(other);
}, 90_000);

const wrapping = (mark: string) => `import type { Middleware } from 'flowforge-mcp';
  const word: string | undefined = process.env.SHOP_WORD;
  export default (async (_, next) => '${mark} ' + word + ' ' + (await next())) satisfies Middleware;`;
const PROJECT = {
  'flowforge.config.yaml': 'middleware: [./wrap.ts, shout]\npreset: essential\nplugins: [./hi.mjs]',
  '.env': 'SHOP_WORD=one',
  'wrap.ts': wrapping('first'),
  'node_modules/shout/package.json': '{ "name": "shout", "type": "module", "exports": "./index.js" }',
  'node_modules/shout/index.js': 'export default async (_, next) => (await next()).toUpperCase();',
  'hi.mjs': `import { defineTool } from 'flowforge-mcp';
    export const hi = defineTool({ name: 'hi', description: 'Give a short greeting.', run: () => 'hi' });`,
};

test('a middleware file runs, and is imported again when it or a variable changes', async () => {
  const { cwd, text } = await watching(PROJECT);
  expect(await text('hi')).toBe('first one HI');
  writeFiles(cwd, { 'wrap.ts': wrapping('second') });
  await eventually(async () => expect(await text('hi')).toBe('second one HI'));
  writeFiles(cwd, { '.env': 'SHOP_WORD=two' });
  await eventually(async () => expect(await text('hi')).toBe('second two HI'));
}, 90_000);

test.each([
  ['wrap.ts', 'For a path, write "./wrap.ts"'],
  ['whisper', 'The middleware package "whisper" was not found. Run "npm install whisper"'],
])('middleware: [%s] says what to write', async (name, advice) => {
  const cwd = project({ ...PROJECT, 'flowforge.config.yaml': `middleware: [${name}]` });
  expect(await run(['list'], { cwd })).toMatchObject({ status: 2, stderr: expect.stringContaining(advice) });
});
