import { join } from 'node:path';
import { expect, test } from 'vitest';
import { runInProcess } from '../../../../cli/in-process.js';
import { BIN, project } from '../../../../support/process.js';

const SECRET = 'never-print-this-0123456789-0123456789';
const URL = 'http://127.0.0.1:8080/mcp';
const KEYED = { transport: 'http', auth: { type: 'api-key', secret: SECRET } };
const { XDG_DATA_HOME } = process.env;
const variable = (name: string) => `\${${name}}`;

async function connect(client: string, config: object = {}) {
  const cwd = project({ '.flowforgerc.json': JSON.stringify({ name: 'my tools', plugins: [], ...config }) });
  const result = await runInProcess(['connect', ...client.split(' ')], { cwd });
  expect(result.stdout + result.stderr).not.toContain(SECRET);
  return {
    ...result,
    args: [BIN, 'serve', '--config', join(cwd, '.flowforgerc.json'), '--transport', 'stdio'],
  };
}

test.each([
  ['claude-code', 'mcpServers'],
  ['cursor', 'mcpServers'],
  ['vscode', 'servers'],
])('%s gets absolute paths under %s', async (client, key) => {
  const { stdout, args } = await connect(client);

  expect(JSON.parse(stdout)).toEqual({
    [key]: { 'my-tools': { type: 'stdio', command: process.execPath, args, env: { XDG_DATA_HOME } } },
  });
});

test('Codex gets TOML', async () => {
  const [local, keyed, signed] = await Promise.all([
    connect('codex'),
    connect('codex', KEYED),
    connect('codex', { transport: 'http', auth: { type: 'jwt', secret: SECRET } }),
  ]);
  const table = '[mcp_servers.my-tools]';

  expect(local.stdout).toBe(
    `${table}\ncommand = "${process.execPath}"\nargs = ["${local.args.join('","')}"]\n\n[mcp_servers.my-tools.env]\nXDG_DATA_HOME = "${XDG_DATA_HOME}"\n`,
  );
  expect(keyed.stdout).toBe(
    `${table}\nurl = "${URL}"\n\n[mcp_servers.my-tools.env_http_headers]\n"X-API-Key" = "FLOWFORGE_MCP_KEY"\n`,
  );
  expect(signed.stdout).toBe(`${table}\nurl = "${URL}"\nbearer_token_env_var = "FLOWFORGE_MCP_TOKEN"\n`);
});

test('over HTTP, each client refers to the key in its own way', async () => {
  const [claude, cursor, vscode] = await Promise.all(
    ['claude-code', 'cursor', 'vscode'].map(async (client) =>
      JSON.parse((await connect(client, KEYED)).stdout),
    ),
  );
  const entry = (source: string) => ({
    url: URL,
    headers: { 'X-API-Key': variable(`${source}FLOWFORGE_MCP_KEY`) },
  });

  expect(claude.mcpServers['my-tools']).toEqual({ type: 'http', ...entry('') });
  expect(cursor.mcpServers['my-tools']).toEqual(entry('env:'));
  expect(vscode.servers['my-tools']).toEqual({ type: 'http', ...entry('input:') });
  expect(vscode.inputs).toMatchObject([{ type: 'promptString', id: 'FLOWFORGE_MCP_KEY', password: true }]);
});

test.each([
  [{ host: '0.0.0.0', port: 9000, path: '/x' }, 'http://127.0.0.1:9000/x'],
  [{ host: '::1', tls: { cert: 'a', key: 'b' } }, 'https://[::1]:8080/mcp'],
  [{ publicUrl: `https://me:${SECRET}@example.com/a/` }, 'https://example.com/a/mcp'],
  [{ publicUrl: 'https://example.com/mcp' }, 'https://example.com/mcp'],
  [{ publicUrl: 'https://example.com/mcp', path: '/mcp/' }, 'https://example.com/mcp'],
])('http: %j is reached at %s', async (http, url) => {
  const { stdout } = await connect('cursor', { transport: 'http', http });

  expect(JSON.parse(stdout).mcpServers['my-tools']).toEqual({ url });
});

test.each([
  ['cursr', {}, 'Did you mean "cursor"?'],
  ['cursor', { transport: 'http', http: { port: 0 } }, 'Choose a port'],
])('connect %s with %j exits 2', async (client, config, message) => {
  expect(await connect(client, config)).toMatchObject({
    status: 2,
    stdout: '',
    stderr: expect.stringContaining(message),
  });
});

test('the advice to start an HTTP server names the config', async () => {
  const { stderr, args } = await connect('cursor', { transport: 'http' });

  expect(stderr).toContain(`flowforge-mcp serve --config ${args[3]}\n`);
});

test('what flags mount is passed on by whole paths, to the entry or to the advice', async () => {
  const cwd = project({ 'servers.json': '{ "mcpServers": {} }' });
  const flags = ['connect', 'cursor', '--mount', 'servers.json'];
  const [local, remote] = await Promise.all([
    runInProcess([...flags, '--openapi', 'api.yaml'], { cwd }),
    runInProcess([...flags, '--transport', 'http', '--port', '9000'], { cwd }),
  ]);
  const [servers, api] = [join(cwd, 'servers.json'), join(cwd, 'api.yaml')];

  expect(JSON.parse(local.stdout).mcpServers.flowforge.args).toEqual([
    BIN,
    'serve',
    '--mount',
    servers,
    '--openapi',
    api,
    '--transport',
    'stdio',
  ]);
  expect(local.stderr).not.toContain('FlowForge plugin alone');
  expect(local.stderr).toContain('Once you have a config');
  expect(JSON.parse(remote.stdout).mcpServers.flowforge).toEqual({ url: 'http://127.0.0.1:9000/mcp' });
  expect(remote.stderr).toContain(`serve --mount ${servers} --transport http --port 9000`);
});
