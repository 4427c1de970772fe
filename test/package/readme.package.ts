// The README's three commands, from a `.mcp.json` with four servers to a call that shows in the console.
import { readFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { Client } from '@modelcontextprotocol/client';
import { getDefaultEnvironment, StdioClientTransport } from '@modelcontextprotocol/client/stdio';
import { expect, onTestFinished, test } from 'vitest';
import { LINK, sessionFor } from '../console/links.js';
import { textOf } from '../support/clients.js';
import { project, ROOT, serveHttp } from '../support/process.js';
import { packHost, SLOW, sh } from './install.js';

const KEY = 'sk-9fQ2xLm7Zr4Tb8Vw1Yc6Hd3K';

const published = (name: string, ...args: string[]) => ({
  command: 'node',
  args: [join(ROOT, 'node_modules/@modelcontextprotocol', name, 'dist/index.js'), ...args],
});

/** What to ask `find_tools`, the tool that it must find, its arguments, and a part of its answer. */
const CALLS = [
  ['read a text file', 'files_read_text_file', { path: 'hello.txt' }, 'from a relative folder'],
  ['read the knowledge graph', 'memory_read_graph', {}, 'entities'],
  ['sum of two numbers', 'everything_get-sum', { a: 2, b: 3 }, '5'],
  ['list notes', 'team_notes_list_notes', {}, ''],
] as const;

test('the README connects a client in three commands', { timeout: SLOW }, async () => {
  const readme = readFileSync(join(ROOT, 'README.md'), 'utf8');
  const block = /^## From `\.mcp\.json`.*?^```sh\n(.*?)\n```/ms.exec(readme)?.[1] ?? '';
  const home = project();
  const tarball = await packHost(home);
  expect(block).toContain(`PATH/TO/${basename(tarball)}`);
  const [install, connect, open, ...more] = block.replace('PATH/TO', home).split('\n');
  expect(more).toEqual([]);

  const remote = { plugins: [join(ROOT, 'plugins/notes')], auth: { type: 'api-key', secret: KEY } };
  const { url } = await serveHttp([], { cwd: project({ '.flowforgerc.json': JSON.stringify(remote) }) });
  const mcpServers = {
    files: published('server-filesystem', './docs'),
    memory: { ...published('server-memory'), env: { MEMORY_FILE_PATH: join(home, 'memory.json') } },
    everything: published('server-everything', 'stdio'),
    team: { type: 'http', url, headers: { 'X-API-Key': KEY } },
  };
  const cwd = project({
    '.mcp.json': JSON.stringify({ mcpServers }, null, 2),
    'docs/hello.txt': 'from a relative folder',
    // So that npm looks no further up.
    'package.json': '{}',
  });
  const shell = (line = '') => sh(`export HOME="${home}" XDG_DATA_HOME="${home}/data"\n${line}`, cwd);
  await sh(String(install), cwd);
  await shell(connect);

  const written = JSON.parse(readFileSync(join(cwd, '.mcp.json'), 'utf8')).mcpServers;
  expect(Object.keys(written)).toEqual(['flowforge']);
  expect(readFileSync(join(cwd, 'flowforge.config.yaml'), 'utf8')).not.toContain(KEY);
  const env = { ...getDefaultEnvironment(), HOME: home, ...written.flowforge.env };
  const client = new Client({ name: 'test', version: '1.0.0' });
  onTestFinished(() => client.close());
  await client.connect(
    new StdioClientTransport({ ...written.flowforge, env, cwd: project(), stderr: 'ignore' }),
  );
  const call = (name: string, args: Record<string, unknown>) => client.callTool({ name, arguments: args });
  for (const [query, name, args, answer] of CALLS) {
    await expect
      .poll(async () => textOf(await call('find_tools', { query })), { timeout: 60_000 })
      .toContain(name);
    const result = await call('call_tool', { name, arguments: args });
    expect([result.isError ?? false, textOf(result)]).toEqual([false, expect.stringContaining(answer)]);
  }

  const link = LINK.exec(await shell(open))?.[0] ?? '';
  const { origin } = new URL(link);
  const headers = { authorization: `Bearer ${await sessionFor(link)}` };
  expect((await fetch(`${origin}/console`)).headers.get('content-type')).toContain('text/html');
  const shown = async () => (await fetch(`${origin}/console/api/calls`, { headers })).text();
  for (const [, name] of CALLS) await expect.poll(shown, { timeout: 30_000 }).toContain(`"tool":"${name}"`);
});
