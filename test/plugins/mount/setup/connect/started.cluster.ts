// The entries that `connect` writes, started by a real client.
import { join } from 'node:path';
import { Client } from '@modelcontextprotocol/client';
import { StdioClientTransport, type StdioServerParameters } from '@modelcontextprotocol/client/stdio';
import { parse, stringify } from 'smol-toml';
import { expect, onTestFinished, test } from 'vitest';
import { CLIENTS } from '../../../../../plugins/mount/setup/connect/clients.js';
import { textOf } from '../../../../support/clients.js';
import { project, ROOT, serveHttp } from '../../../../support/process.js';
import { CONFIG, laptop, variable } from './support.js';

const MOVE = '--write --move';
const SECRET = 'sk-9fQ2xLm7Zr4Tb8Vw1Yc6Hd3K';
const CHILD = { command: process.execPath, args: [join(ROOT, 'test/plugins/mount/child.mjs')] };

/** From another folder, with few variables. */
async function start(entry: StdioServerParameters, env: Record<string, string> = {}): Promise<Client> {
  const client = new Client({ name: 'test', version: '1.0.0' });
  onTestFinished(() => client.close());
  await client.connect(
    new StdioClientTransport({ ...entry, env: { ...entry.env, ...env }, cwd: project(), stderr: 'ignore' }),
  );
  return client;
}

const namesOf = async (client: Client) => (await client.listTools()).tools.map(({ name }) => name);

test.each([...CLIENTS])(
  "%s starts the host without the shell's variables",
  async (name, { root, dialect }) => {
    const file = dialect === 'codex' ? 'file.toml' : 'file.json';
    const needy =
      dialect === 'codex'
        ? { url: 'http://127.0.0.1:1', bearer_token_env_var: 'WHO' }
        : { ...CHILD, env: { WHO: variable('WHO') } };
    const settings = { [root]: { one: CHILD, needy } };
    const { connect, read } = laptop(
      { [file]: dialect === 'codex' ? stringify(settings) : settings },
      { WHO: 'me' },
    );
    await connect(`${name} ${MOVE} --file ${file}`);
    const servers = (dialect === 'codex' ? parse : JSON.parse)(read(file))[root];
    const client = await start(servers.flowforge);

    expect(Object.keys(servers)).toEqual(['flowforge']);
    await expect.poll(() => namesOf(client), { timeout: 30_000 }).toContain('one_about');
  },
);

test('--transport stdio beats an HTTP config in a printed entry', async () => {
  const { connect } = laptop({ [CONFIG]: { transport: 'http', plugins: [join(ROOT, 'plugins/notes')] } });
  const { stdout } = await connect('claude-desktop --transport stdio');

  expect(await namesOf(await start(JSON.parse(stdout).mcpServers.flowforge))).toContain('notes_read_note');
});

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
  const client = await start(flowforge, { WHO: 'now' });
  await expect.poll(() => namesOf(client), { timeout: 30_000 }).toContain('one_about');

  expect(JSON.parse(textOf(await client.callTool({ name: 'one_about', arguments: {} })))).toMatchObject({
    cwd: join(cwd, 'sub'),
    env: { API_KEY: '[redacted]', PRICE: env.PRICE, WHO: 'now', UNSET: '', AT: cwd, FROM: 'file' },
  });
  expect((await client.listTools()).tools.map(({ name }) => name)).not.toContain('one_crash');
  expect(others).toEqual({});
  expect(read(CONFIG)).not.toContain(SECRET);
  expect([read('.env'), mode('.env')]).toEqual([`ONE_API_KEY=${SECRET}\n`, 0o600]);
});

test("Claude Desktop reaches the running host, where the key's scopes apply", async () => {
  const secret = 'a-key-0123456789-0123456789';
  const { connect, data, cwd } = laptop({
    [CONFIG]: {
      mcpServers: { mine: { ...CHILD, scopes: ['mine'] }, theirs: { ...CHILD, scopes: ['theirs'] } },
      auth: { type: 'api-key', keys: [{ name: 'desktop', secret, scopes: ['mine'] }] },
    },
  });
  const { url } = await serveHttp([], { cwd });
  await connect(`claude-desktop --write --file desktop.json --transport http --port ${new URL(url).port}`);
  const entry = data('desktop.json').mcpServers.flowforge;
  const client = await start(entry, { FLOWFORGE_MCP_KEY: secret });
  const names = () => namesOf(client);

  await expect.poll(names, { timeout: 30_000 }).toContain('mine_about');
  expect(await names()).not.toContain('theirs_about');
});
