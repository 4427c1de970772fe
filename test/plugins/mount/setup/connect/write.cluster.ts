// `connect --write` for every client, and for URLs, which open the user's store.
import { expect, test } from 'vitest';
import { BIN } from '../../../../support/process.js';
import { CONFIG, laptop, variable } from './support.js';

const PLAIN = { [CONFIG]: 'plugins: []' };
const KEYED = {
  [CONFIG]: { plugins: [], transport: 'http', auth: { type: 'api-key', secret: 'x'.repeat(32) } },
};

test.each([
  ['claude-code', '.mcp.json'],
  ['claude-code --user', 'home/.claude.json'],
  ['cursor', '.cursor/mcp.json'],
  ['cursor --user', 'home/.cursor/mcp.json'],
  ['cursor --file a/b.json', 'a/b.json'],
  ['vscode', '.vscode/mcp.json'],
  ['codex', 'home/.codex/config.toml'],
  ['gemini', '.gemini/settings.json'],
  ['windsurf', 'home/.codeium/windsurf/mcp_config.json'],
  ['cline', 'home/.cline/data/settings/cline_mcp_settings.json'],
])('%s makes %s, and a second run changes nothing', async (line, file) => {
  const { connect, all } = laptop(PLAIN);
  expect((await connect(`${line} --write`)).status).toBe(0);
  const first = all();

  expect(Object.keys(first).sort()).toEqual([file, CONFIG].sort());
  expect(first[file]).toContain(BIN);
  expect((await connect(`${line} --write`)).stdout).toContain('is up to date');
  expect(all()).toEqual(first);
});

test('an entry changes its transport, and back', async () => {
  const { connect, read } = laptop(PLAIN);
  const file = 'home/.codex/config.toml';
  await connect('codex --write');
  const local = read(file);
  await connect('codex --write --transport http --port 9');
  expect(read(file)).toBe('[mcp_servers.flowforge]\nurl = "http://127.0.0.1:9/mcp"\n');
  await connect('codex --write');
  expect(read(file)).toBe(local);
});

test('a reference to a key that the host no longer takes goes, and other headers stay', async () => {
  const headers = { 'X-API-Key': variable('FLOWFORGE_MCP_KEY'), 'X-Team': 'a' };
  const flowforge = { type: 'http', url: 'http://localhost:8080/mcp', headers };
  const { connect, data } = laptop({ ...PLAIN, '.mcp.json': { mcpServers: { flowforge } } });
  await connect('claude-code --write --transport http');

  expect(data('.mcp.json').mcpServers.flowforge.headers).toEqual({ 'X-Team': 'a' });
});

test("VS Code's inputs gain ours, once", async () => {
  const file = '.vscode/mcp.json';
  const { connect, data } = laptop({ ...KEYED, [file]: { inputs: [{ id: 'theirs' }], servers: {} } });
  await connect('vscode --write');
  await connect('vscode --write --port 9000');

  expect(data(file).inputs).toMatchObject([{ id: 'theirs' }, { id: 'FLOWFORGE_MCP_KEY' }]);
  expect(data(file).servers.flowforge).toEqual({
    type: 'http',
    url: 'http://127.0.0.1:9000/mcp',
    headers: { 'X-API-Key': variable('input:FLOWFORGE_MCP_KEY') },
  });
});
