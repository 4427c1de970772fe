import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { Client, StreamableHTTPClientTransport } from '@modelcontextprotocol/client';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';
import { Client as Client1 } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport as Stdio1 } from '@modelcontextprotocol/sdk/client/stdio.js';
import { StreamableHTTPClientTransport as Http1 } from '@modelcontextprotocol/sdk/client/streamableHttp.js';
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { project, run, serveHttp, writeFiles } from '../support/process.js';
import { emptyFolder, packHost, SLOW, sh } from './install.js';

const DROPPED = `import { Param, Tool, z } from 'flowforge-mcp';

interface Fruit {
  name: string;
}

@Tool({
  name: 'fruit_list_fruit',
  description: 'List the fruit that the shop has in stock today, sorted by name. It gives only their names.',
})
export class ListFruit {
  @Param(z.number(), 'How many to give at most.')
  limit!: number;

  run(): Fruit[] {
    if (this.limit < 0) throw new Error('a bug');
    return [{ name: 'apple' }, { name: 'pear' }].slice(0, this.limit);
  }
}
`;

const PACKAGED = `import { definePlugin, Param, Tool, z } from 'flowforge-mcp';
class Shout {
  run() { return this.text.toUpperCase(); }
}
Param(z.string(), 'What to shout.')(Shout.prototype, 'text');
Tool({
  name: 'loud_shout',
  description: 'Repeat a piece of text in capital letters. Use it when somebody asks for more emphasis.',
})(Shout);
export default definePlugin({ name: 'loud', tools: [Shout] });
`;

const home = emptyFolder();
const cwd = join(home, 'app');
const bin = join(cwd, 'node_modules/.bin/flowforge-mcp');

beforeAll(async () => {
  writeFiles(home, {
    'loud/package.json': JSON.stringify({
      name: 'flowforge-plugin-loud',
      version: '1.0.0',
      type: 'module',
      exports: './index.js',
    }),
    'loud/index.js': PACKAGED,
    'app/package.json': '{}',
    'app/plugins/fruit.ts': DROPPED,
    'app/flowforge.config.ts': `import { defineConfig } from 'flowforge-mcp';
      export default defineConfig({ plugins: ['./plugins/*', 'flowforge-plugin-loud'] });`,
  });
  await Promise.all([packHost(home), sh('npm pack ./loud', home)]);
  await sh('npm install ../*.tgz', cwd);
}, SLOW);

afterAll(() => rmSync(home, { recursive: true, force: true }));

const info = { name: 'test', version: '1.0.0' };
const stdio = { command: bin, args: ['serve'], cwd, stderr: 'ignore' as const };
const url = async () => new URL((await serveHttp([], { cwd, bin })).url);

async function connect1(transport: string) {
  const client = new Client1(info);
  await client.connect(transport === 'stdio' ? new Stdio1(stdio) : new Http1(await url()));
  return client;
}

async function connect2(transport: string) {
  const client = new Client(info, { versionNegotiation: { mode: { pin: '2026-07-28' } } });
  await client.connect(
    transport === 'stdio' ? new StdioClientTransport(stdio) : new StreamableHTTPClientTransport(await url()),
  );
  expect(client.getNegotiatedProtocolVersion()).toBe('2026-07-28');
  return client;
}

test.each([
  ['1.x', 'stdio', connect1],
  ['1.x', 'http', connect1],
  ['2.x', 'stdio', connect2],
  ['2.x', 'http', connect2],
])('the %s client lists and calls a dropped file and a package over %s', async (_, transport, connect) => {
  const client = await connect(transport);
  onTestFinished(() => client.close());

  expect((await client.listTools()).tools.map(({ name }) => name)).toEqual([
    'fruit_list_fruit',
    'loud_shout',
  ]);
  expect(await client.callTool({ name: 'fruit_list_fruit', arguments: { limit: 1 } })).toMatchObject({
    content: [{ text: '[{"name":"apple"}]' }],
  });
  expect(await client.callTool({ name: 'loud_shout', arguments: { text: 'hey' } })).toMatchObject({
    content: [{ text: 'HEY' }],
  });
});

test('without its ordering phrase, a list tool stops serve', async () => {
  const broken = project({
    'flowforge.config.ts': "export default { plugins: ['./plugins/*'] };",
    'plugins/fruit.ts': DROPPED.replace(', sorted by name', ' and tomorrow'),
  });
  const { status, stdout, stderr } = await run(['serve'], { cwd: broken, bin });

  expect({ status, stdout }).toEqual({ status: 1, stdout: '' });
  expect(stderr).toMatch(/Plugin "fruit".*fruit_list_fruit.*list-ordering/s);
});

test("a plugin's stack trace points at its TypeScript line", async () => {
  const line = DROPPED.split('\n').findIndex((text) => text.includes('a bug')) + 1;
  const { stderr } = await run(['call', 'fruit_list_fruit', '--args', '{"limit":-1}'], { cwd, bin });

  expect(stderr).toContain(`plugins/fruit.ts:${line}:`);
});
