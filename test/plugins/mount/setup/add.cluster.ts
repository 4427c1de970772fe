// `add` and `remove` beside other processes: a host that is running, the next one, and each other.
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
import { expect, onTestFinished, test, vi } from 'vitest';
import { BIN, project, ROOT, run, writeFiles } from '../../../support/process.js';

const CHILD = join(ROOT, 'test/plugins/mount/child.mjs');
const eventually = (check: () => unknown) => vi.waitFor(check, { timeout: 30_000, interval: 100 });

function laptop(files: Record<string, string> = {}) {
  const cwd = project(files);
  const env = { XDG_DATA_HOME: project(), FLOWFORGE_API_URL: 'http://127.0.0.1:1' };
  const cli = (...args: string[]) => run(args, { cwd, env });
  return {
    cwd,
    cli,
    read: (name: string) => readFileSync(join(cwd, name), 'utf8'),
    add: (name: string, variable: string) => cli('add', name, '-e', variable, '--', 'node', CHILD),
    async connect(...flags: string[]) {
      const client = new Client({ name: 'test', version: '1' });
      const args = [BIN, 'serve', ...flags];
      await client.connect(
        new StdioClientTransport({ command: process.execPath, args, cwd, env, stderr: 'ignore' }),
      );
      onTestFinished(() => client.close());
      return {
        names: async () => (await client.listTools()).tools.map(({ name }) => name),
        token: async (server: string) =>
          JSON.parse(Object(await client.callTool({ name: `${server}_about` })).content[0].text).env.TOKEN,
      };
    },
  };
}

test('a host under --watch follows a config that is made later, its .env, a removal and disable', async () => {
  const { add, cli, connect, cwd, read } = laptop();
  const { names, token } = await connect('--watch');
  await add('one', 'TOKEN=first-secret');
  await eventually(async () => expect(await token('one')).toBe('[redacted]'));
  await add('two', 'TOKEN=second-secret');
  await eventually(async () => expect(await names()).toContain('two_about'));
  await cli('remove', 'one');
  await eventually(async () => expect(await names()).not.toContain('one_about'));
  writeFiles(cwd, { '.env': read('.env').replace('second-secret', 'no') });
  await eventually(async () => expect(await token('two')).toBe('no'));
  await cli('disable', 'two');
  await eventually(async () => expect(await names()).toEqual([]));
});

test('the first host after add starts no server until it is called', async () => {
  const { cli, connect, read } = laptop();
  await cli('add', 'one', '-e', 'STARTS=starts', '-e', 'TOKEN=first-secret', '--', 'node', CHILD);
  const { names, token } = await connect();
  expect(await names()).toContain('one_about');
  expect(read('starts')).toMatch(/^\d+\n$/);
  await token('one');
  expect(read('starts')).toMatch(/^\d+\n\d+\n$/);
});

test('commands at once lose nothing, and only one gets a name', async () => {
  const { add, cwd, read } = laptop();
  const results = await Promise.all(['a', 'b', 'c', 'c'].map((name) => add(name, `TOKEN=secret-1${name}`)));
  expect(results.map(({ status }) => status).sort()).toEqual([0, 0, 0, 2]);
  expect(
    read('flowforge.config.yaml')
      .match(/\w_TOKEN/g)
      ?.sort(),
  ).toEqual(['A_TOKEN', 'B_TOKEN', 'C_TOKEN']);
  expect(read('.env').trim().split('\n')).toHaveLength(3);
  expect(readdirSync(cwd).sort()).toEqual(['.env', 'flowforge.config.yaml']);
});

test('for a TypeScript config it prints lines that work when pasted', async () => {
  const config = (lines: string) => `export default {\n  plugins: [] as string[],\n${lines}\n};`;
  const { add, cli, cwd, read } = laptop({ 'flowforge.config.ts': config('') });
  const { status, stdout } = await add('one', 'TOKEN=first-secret');
  expect([status, read('flowforge.config.ts')]).toEqual([0, config('')]);
  expect(stdout).toContain('TOKEN: process.env.ONE_TOKEN');
  writeFiles(cwd, { 'flowforge.config.ts': config(String(stdout.split('\n\n')[1])) });
  expect(JSON.parse((await cli('call', 'one_about')).stdout).env.TOKEN).toBe('[redacted]');
  expect((await cli('remove', 'one')).stdout).toContain('Delete the key "one"');
});
