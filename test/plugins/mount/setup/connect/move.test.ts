// `connect --write --move`.
import { execFileSync } from 'node:child_process';
import { linkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { parse } from 'smol-toml';
import { expect, test, vi } from 'vitest';
import { readConfig } from '../../../../../core/config/read.js';
import { serverEntries } from '../../../../../core/config/shorthand.js';
import { runInProcess } from '../../../../cli/in-process.js';
import { CONFIG, laptop, variable } from './support.js';

const MOVE = '--write --move';
const SECRET = 'sk-9fQ2xLm7Zr4Tb8Vw1Yc6Hd3K';
const SERVERS = {
  a: { type: 'stdio', command: 'a', args: ['./data'], env: { API_KEY: SECRET } },
  b: { type: 'http', url: 'http://127.0.0.1:1/mcp', headers: { Authorization: `Bearer ${SECRET}b` } },
};
const FILE = { '.mcp.json': { mcpServers: SERVERS } };

test('secrets go to a private .env, with no draft of it that a kill could leave behind', async () => {
  const { connect, read, mode, cwd } = laptop({ ...FILE, '.env': '' });
  linkSync(join(cwd, '.env'), join(cwd, 'same-file'));
  await connect(`claude-code ${MOVE}`);

  expect(read('same-file')).toBe(read('.env'));
  expect(read(CONFIG) + read('.mcp.json')).not.toContain(SECRET);
  expect([read('.env'), mode('.env')]).toEqual([`A_API_KEY=${SECRET}\nB_TOKEN=${SECRET}b\n`, 0o600]);
});

test.each([
  { command: 'c', envFile: `${variable('workspaceFolder')}/.env` },
  { command: 'docker', args: ['run', '--env-file=.env'], sandboxEnabled: true },
])('%j does not get the secrets of the others', async (c) => {
  const files = { '.mcp.json': { mcpServers: { ...SERVERS, c } }, '.env': 'MINE=1\n' };
  const { connect, read, mode, cwd } = laptop(files);
  await connect(`claude-code ${MOVE}`);

  expect(read('.env')).toBe('MINE=1\n');
  expect(read(CONFIG)).not.toContain(SECRET);
  expect((await readConfig(join(cwd, CONFIG))).mcpServers?.a).toMatchObject({ env: SERVERS.a.env });
  expect([mode('.flowforge-secrets/A_API_KEY'), read('.flowforge-secrets/.gitignore')]).toEqual([
    0o600,
    '*\n',
  ]);
});

test('a variable that the client does not pass on, or passes empty, takes down only its server', async () => {
  const mcpServers = {
    unset: { command: 'a', args: [`${variable('DIR')}/x`] },
    empty: { type: 'http', url: variable('AT') },
    plain: { command: 'a' },
  };
  const { connect, cwd } = laptop({ '.mcp.json': { mcpServers } }, { DIR: '/srv', AT: SERVERS.b.url });
  await connect(`claude-code ${MOVE}`);
  vi.stubEnv('DIR', undefined).stubEnv('AT', '');
  const entries = await serverEntries(await readConfig(join(cwd, CONFIG)));

  expect(entries.map(({ options }) => options)).toEqual([
    { unusable: expect.stringContaining('DIR is not set') },
    { unusable: expect.stringContaining('url: ') },
    { command: 'a' },
  ]);
});

test('remove keeps secrets from such a server too', async () => {
  const mcpServers = { a: SERVERS.a, c: { command: 'c', envFile: '.env' } };
  const { all, cwd } = laptop({ [CONFIG]: { mcpServers } });
  const { stdout } = await runInProcess(['remove', 'a'], { cwd });

  expect(stdout).toContain('.flowforge-secrets/A_API_KEY');
  expect(all()).toMatchObject({ '.flowforge-secrets/A_API_KEY': SECRET });
  expect(all()['.env']).toBeUndefined();
});

test('--config may name a file to make, if a server goes into it', async () => {
  const { connect, data, cwd } = laptop(FILE);
  await connect(`claude-code ${MOVE} --config new/hub.yaml`);

  expect(Object.keys(data('new/hub.yaml').mcpServers)).toEqual(['a', 'b']);
  expect(data('.mcp.json').mcpServers.flowforge.args).toContain(join(cwd, 'new/hub.yaml'));
  for (const line of ['cursor', 'cursor --write', `cursor ${MOVE}`])
    expect(await connect(`${line} --config no.yaml`)).toMatchObject({
      status: 2,
      stderr: expect.stringContaining('There is no config file'),
    });
});

test('what Claude Code has switched off for a project does not come on', async () => {
  const { connect, data, cwd } = laptop({ ...FILE, 'home/.claude.json': '' });
  const projects = {
    [cwd]: { disabledMcpServers: ['a'], mcpServers: { local: SERVERS.a } },
    '/other': { disabledMcpServers: ['b', 'c'] },
  };
  const mcpServers = { c: { command: 'c' }, d: { command: 'd' } };
  writeFileSync(join(cwd, 'home/.claude.json'), JSON.stringify({ projects, mcpServers }));

  expect((await connect(`claude-code ${MOVE}`)).stderr).toMatch(/Not moved.*: local\./);
  expect((await connect(`claude-code ${MOVE} --user`)).stdout).toMatch(/"c" stays.*some projects/);
  const { a, b, ...others } = data(CONFIG).mcpServers;
  expect([a.disabled, b.disabled, others]).toEqual([true, undefined, { d: { command: 'd' } }]);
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

test.each([
  [
    'claude-code',
    'file.json',
    '{ "mcpServers": { "__proto__": { "command": "p" }, "a": { "command": "a" } } }',
  ],
  ['cursor', 'file.json', '{ "mcpServers": { "__proto__": { "command": "p" }, "a": { "command": "a" }, } }'],
  ['codex', 'file.toml', '[mcp_servers.__proto__]\ncommand = "p"\n[mcp_servers.a]\ncommand = "a"\n'],
])('%s keeps a server named __proto__, and the others move', async (client, file, text) => {
  const { connect, data, read } = laptop({ [file]: text });
  const { stdout, stderr } = await connect(`${client} ${MOVE} --file ${file}`);

  expect(stdout, stderr).toMatch(/"__proto__" stays.*Rename it/);
  expect(read(file)).toMatch(/__proto__\W+command\W+p"/);
  expect(Object.entries(data(CONFIG).mcpServers)).toEqual([['a', { command: 'a' }]]);
  expect({}).not.toHaveProperty('command');
});

test("only a client that had FlowForge's tools is told that they go", async () => {
  expect((await laptop(FILE).connect(`claude-code ${MOVE}`)).stderr).not.toContain('FlowForge');

  const { connect } = laptop({ '.cursor/mcp.json': FILE['.mcp.json'] });
  await connect('cursor --write');
  expect((await connect(`cursor ${MOVE}`)).stderr).toContain("FlowForge's own tools are not served");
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

const USER_WIDE = 'home/.cursor/mcp.json';

test('with no file in the project, the servers come from the user-wide file', async () => {
  const { connect, data, all } = laptop({ [USER_WIDE]: FILE['.mcp.json'] });
  const { stderr } = await connect(`cursor ${MOVE}`);
  const after = all();
  await connect(`cursor ${MOVE}`);

  expect(Object.keys(data(CONFIG).mcpServers)).toEqual(['a', 'b']);
  expect(Object.keys(data(USER_WIDE).mcpServers)).toEqual(['flowforge']);
  expect(stderr).toContain('add --user');
  expect(after).not.toHaveProperty(['.cursor/mcp.json']);
  expect(all()).toEqual(after);
});

test.each([
  ['the project has a file', MOVE, { [USER_WIDE]: FILE['.mcp.json'], '.cursor/mcp.json': {} }],
  ['nothing is to be moved', '--write', { [USER_WIDE]: FILE['.mcp.json'] }],
  ['it has no servers', MOVE, { [USER_WIDE]: {} }],
  ['it does not parse', MOVE, { [USER_WIDE]: '{' }],
  ['a stranger has the name', MOVE, { [USER_WIDE]: { mcpServers: { flowforge: { command: 'other' } } } }],
])('the user-wide file is left alone if %s', async (_, flags, files) => {
  const { connect, data, read } = laptop(files);
  const before = read(USER_WIDE);
  await connect(`cursor ${flags}`);

  expect(read(USER_WIDE)).toBe(before);
  expect(Object.keys(data('.cursor/mcp.json').mcpServers)).toEqual(['flowforge']);
});

test('a later init keeps the backup and .env out of git', async () => {
  const { connect, cwd } = laptop(FILE);
  await connect(`claude-code ${MOVE}`);
  await runInProcess(['init'], { cwd });
  const git = (...args: string[]) => execFileSync('git', args, { cwd, encoding: 'utf8' });
  git('init', '--quiet');

  expect(git('check-ignore', '.env', '.mcp.json.bak')).toBe('.env\n.mcp.json.bak\n');
});
