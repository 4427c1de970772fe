// `connect --write --move`.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Client } from '@modelcontextprotocol/client';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';
import { parse } from 'smol-toml';
import { expect, onTestFinished, test } from 'vitest';
import { textOf } from '../../../../support/clients.js';
import { project, ROOT } from '../../../../support/process.js';
import { CONFIG, laptop, variable } from './support.js';

const MOVE = '--write --move';
const SECRET = 'sk-9fQ2xLm7Zr4Tb8Vw1Yc6Hd3K';
const SERVERS = {
  a: { type: 'stdio', command: 'a', args: ['./data'], env: { API_KEY: SECRET } },
  b: { type: 'http', url: 'http://127.0.0.1:1/mcp', headers: { Authorization: `Bearer ${SECRET}b` } },
};
const FILE = { '.mcp.json': { mcpServers: SERVERS } };

test('a moved server starts as before, from a client with its own folder and few variables', async () => {
  const env = {
    API_KEY: SECRET,
    PRICE: `$5 ${variable('#')}`,
    WHO: variable('env:WHO'),
    UNSET: variable('env:NO_SUCH'),
    AT: variable('workspaceFolder'),
  };
  const args = [join(ROOT, 'test/plugins/mount/child.mjs')];
  const servers = {
    one: { command: process.execPath, args, cwd: 'sub', env, envFile: 'sub/vars', disabledTools: ['crash'] },
  };
  const files = { '.vscode/mcp.json': { servers }, 'sub/vars': 'FROM=file', 'plugins/other.ts': 'throw 1' };
  const { connect, data, read, mode, cwd } = laptop(files, { WHO: 'then' });
  await connect(`vscode ${MOVE}`);
  const { flowforge, ...others } = data('.vscode/mcp.json').servers;
  const client = new Client({ name: 'test', version: '1.0.0' });
  onTestFinished(() => client.close());
  await client.connect(
    new StdioClientTransport({
      ...flowforge,
      env: { ...flowforge.env, WHO: 'now' },
      cwd: project(),
      stderr: 'ignore',
    }),
  );

  expect(JSON.parse(textOf(await client.callTool({ name: 'one_about', arguments: {} })))).toMatchObject({
    cwd: join(cwd, 'sub'),
    env: { API_KEY: '[redacted]', PRICE: env.PRICE, WHO: 'now', UNSET: '', AT: cwd, FROM: 'file' },
  });
  expect((await client.listTools()).tools.map(({ name }) => name)).not.toContain('one_crash');
  expect(others).toEqual({});
  expect(read(CONFIG)).not.toContain(SECRET);
  expect([read('.env'), mode('.env')]).toEqual([`ONE_API_KEY=${SECRET}\n`, 0o600]);
});

test("Codex's variables, filters and timeouts go with its servers", async () => {
  const file = 'home/.codex/config.toml';
  const toml = `model = "x" # mine
[mcp_servers.a]
command = "a"
args = ["${variable('PLAIN')}"]
env_vars = ["WHO"]
tool_timeout_sec = 600
enabled_tools = ["t"]
default_tools_approval_mode = "auto"
[mcp_servers.b]
url = "http://127.0.0.1:1/mcp"
bearer_token_env_var = "B_TOKEN"
enabled = false
`;
  const { connect, data, read } = laptop({ [file]: toml }, { B_TOKEN: SECRET });
  const { stdout } = await connect(`codex ${MOVE}`);

  expect(data(CONFIG).mcpServers).toEqual({
    a: {
      command: 'a',
      args: [`$${variable('PLAIN')}`],
      env: { WHO: variable('WHO:-') },
      timeoutMs: 600_000,
      tools: { include: ['t'] },
    },
    b: {
      url: 'http://127.0.0.1:1/mcp',
      headers: { Authorization: `Bearer ${variable('B_TOKEN')}` },
      disabled: true,
    },
  });
  expect(parse(read(file)).mcp_servers).toEqual({
    flowforge: expect.objectContaining({ env_vars: ['WHO', 'B_TOKEN'], tool_timeout_sec: 600 }),
  });
  expect(read(file)).toMatch(/^model = "x" # mine\n/);
  expect(stdout).toMatch(/Dropped from "a".*default_tools_approval_mode.*as in a_TOOL/s);
});

test.each([
  ['a path from a variable', { cwd: `${variable('DIR')}/x` }, { cwd: `${variable('DIR')}/x` }],
  [
    'a secret default',
    { env: { A: variable(`API_KEY:-${SECRET}`) } },
    { env: { A: variable(`API_KEY:-${variable('A_API_KEY')}`) } },
  ],
  [
    'a variable for a container',
    { command: 'docker', args: ['run', '-e', 'DIR'] },
    { env: { DIR: variable('DIR') } },
  ],
])('%s is kept', async (_, given, written) => {
  const { connect, data } = laptop(
    { '.mcp.json': { mcpServers: { a: { command: 'a', ...given } } } },
    { DIR: '/srv' },
  );
  await connect(`claude-code ${MOVE}`);

  expect(data(CONFIG).mcpServers.a).toMatchObject(written);
  expect((await connect('claude-code')).status).toBe(0);
});

test.each([
  ['cursor', { WHO: variable('env:WHO') }, variable('WHO')],
  ['gemini', { WHO: variable('WHO:-') }, variable('WHO')],
  ['claude-desktop', undefined, `$${variable('WHO')}`],
])('%s passes on the variables that it would have filled in', async (client, env, arg) => {
  const text = `{ "mcpServers": { "a": { "command": "a", "args": [1.10, "${variable('WHO')}"] } } }`;
  const { connect, data } = laptop({ 'file.json': text }, { WHO: 'me' });
  await connect(`${client} ${MOVE} --file file.json`);

  expect(data(CONFIG).mcpServers.a.args).toEqual(['1.10', arg]);
  expect(data('file.json').mcpServers.flowforge.env).toEqual({
    ...env,
    XDG_DATA_HOME: process.env.XDG_DATA_HOME,
  });
});

test('a server that the host cannot serve as the client does stays, with the reason', async () => {
  const reasons = {
    asks: [{ command: 'a', env: { K: variable('input:k') } }, 'only the editor'],
    boxed: [{ command: 'a', sandboxEnabled: true }, 'sandboxEnabled'],
    helped: [{ url: 'http://127.0.0.1:1', headersHelper: 'x' }, 'headersHelper'],
    unset: [{ command: 'a', args: [variable('NO_SUCH')] }, 'NO_SUCH is not set'],
    taken: [{ command: 'mine' }, 'a different server'],
    api: [{ command: 'a' }, 'an API'],
    broken: [{ args: [] }, 'Give either'],
    host: [{ command: 'npx', args: ['flowforge-mcp', 'serve'] }, 'flowforge-mcp itself'],
  } as const;
  const servers = Object.fromEntries(Object.entries(reasons).map(([name, [entry]]) => [name, entry]));
  const config = 'mcpServers: { taken: { command: theirs } }\napis: { api: { spec: a.json } }\n';
  const { connect, data, read } = laptop({ '.vscode/mcp.json': { servers }, [CONFIG]: config });
  const { stdout } = await connect(`vscode ${MOVE}`);

  for (const [name, [, why]] of Object.entries(reasons))
    expect(stdout).toMatch(RegExp(`"${name}" stays.*${why}`));
  expect(data('.vscode/mcp.json').servers).toMatchObject(servers);
  expect(read(CONFIG)).toBe(config);
});

test('a second run, a second client and a run after a kill leave the config as it is', async () => {
  const { connect, all, data, read, cwd } = laptop({ ...FILE, '.cursor/mcp.json': FILE['.mcp.json'] });
  await connect(`claude-code ${MOVE}`);
  const first = all();
  await connect(`claude-code ${MOVE}`);
  expect(all()).toEqual(first);

  // As if the command had been killed before its last write.
  writeFileSync(join(cwd, '.mcp.json'), read('.mcp.json.bak'));
  for (const client of ['claude-code', 'cursor'])
    expect((await connect(`${client} ${MOVE}`)).stdout).toContain('the config already has them: a, b');
  expect([read(CONFIG), read('.env')]).toEqual([first[CONFIG], first['.env']]);
  expect(Object.keys(data('.cursor/mcp.json').mcpServers)).toEqual(['flowforge']);
});

test('what the config says of a file that it mounts still applies', async () => {
  const config = `mount: [./.mcp.json]\nmcpServers:\n  a:\n    scopes: [x] # why\n    env:\n      WHO: ${variable('WHO')}\n`;
  const { connect, data, read } = laptop({ ...FILE, [CONFIG]: config }, { WHO: 'me' });
  await connect(`claude-code ${MOVE}`);

  expect(data(CONFIG).mcpServers.a).toEqual({
    command: 'a',
    args: ['./data'],
    scopes: ['x'],
    env: { WHO: variable('WHO'), API_KEY: variable('A_API_KEY') },
  });
  expect(read(CONFIG)).toContain('# why');
  expect(Object.keys(data('.mcp.json').mcpServers)).toEqual(['flowforge']);
});

test("a stranger with our entry's name is moved like the others", async () => {
  const { connect, data } = laptop({ '.mcp.json': { mcpServers: { flowforge: SERVERS.a } } });
  await connect(`claude-code ${MOVE}`);

  expect(data(CONFIG).mcpServers.flowforge.command).toBe('a');
  expect(data('.mcp.json').mcpServers).toEqual({
    flowforge: {
      type: 'stdio',
      command: process.execPath,
      args: expect.any(Array),
      env: { XDG_DATA_HOME: process.env.XDG_DATA_HOME },
    },
  });
});

test('nothing moves behind an entry that the client has switched off', async () => {
  const { connect, all } = laptop({
    '.gemini/settings.json': { mcp: { allowed: ['a'] }, mcpServers: SERVERS },
  });
  const before = all();

  expect(await connect(`gemini ${MOVE}`)).toMatchObject({
    status: 2,
    stderr: expect.stringContaining('switch'),
  });
  expect(all()).toEqual(before);
});

test('with a config in code, the servers stay until the lines are pasted', async () => {
  const { connect, data, cwd } = laptop({
    ...FILE,
    'flowforge.config.mjs': 'export default { plugins: [] };',
  });
  const { stdout } = await connect(`claude-code ${MOVE}`);
  expect(stdout).not.toContain(SECRET);
  expect(data('.mcp.json').mcpServers).toMatchObject(SERVERS);

  const lines = /^ *mcpServers: {.*^ *},/ms.exec(stdout)?.[0];
  writeFileSync(join(cwd, 'pasted.mjs'), `export default { ${lines} };`);
  await connect(`claude-code ${MOVE} --name pasted --config pasted.mjs`);
  expect(Object.keys(data('.mcp.json').mcpServers)).toEqual(['flowforge', 'pasted']);
});
