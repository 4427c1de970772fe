// `connect` passes on the flags of `serve`.
import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { settingsOf } from '../../../../../plugins/credentials/pages/app-settings.js';
import { runInProcess } from '../../../../cli/in-process.js';
import { BIN } from '../../../../support/process.js';
import { CONFIG, laptop } from './support.js';

const URL = 'http://127.0.0.1:8080/mcp';
const SECRET = 'never-print-this-0123456789-0123456789';

test('it takes every flag that serve does', async () => {
  const flagsOf = async (command: string) =>
    (await runInProcess([command, '--help'])).stdout.match(/(?<=^ {2})--\S+/gm);

  expect(await flagsOf('connect')).toEqual(expect.arrayContaining((await flagsOf('serve')) ?? ['none']));
});

test('a stdio entry has them, and the data folder of the shell', async () => {
  const { connect, cwd } = laptop({ [CONFIG]: 'plugins: []' }, { XDG_DATA_HOME: 'data' });
  const flags = '--log-level warn --read-only --tools a_* b --search --code --console --watch';
  const words = flags.replace('--read-only', '--transport stdio $&').split(' ');
  const { stdout, stderr } = await connect(`cursor ${flags} --port 1`);

  expect(JSON.parse(stdout).mcpServers.flowforge).toMatchObject({
    args: [BIN, 'serve', '--config', join(cwd, CONFIG), ...words],
    env: { XDG_DATA_HOME: join(cwd, 'data') },
  });
  expect(stderr).toMatch(/^Ignoring --port/);
});

test('a shell reads the advice as the same words', async () => {
  const file = `it's $HOME "a" \`b\`!.yaml`;
  const { connect, cwd } = laptop({ [file]: 'plugins: []' });
  const flags = '--transport http --host ::1 --port 9 --stateless --tools *';
  const { stdout, stderr } = await connect(`cursor ${flags} --config`, file);
  const line = /Run: flowforge-mcp (.*)/.exec(stderr)?.[1];
  const words = execFileSync('sh', ['-c', `printf '%s\\n' ${line}`], { cwd, encoding: 'utf8' });

  expect(JSON.parse(stdout).mcpServers.flowforge).toEqual({ url: 'http://[::1]:9/mcp' });
  expect(words.trim().split('\n')).toEqual(['serve', '--config', join(cwd, file), ...flags.split(' ')]);
});

test('advice begins with npx after a local install, and names the config', async () => {
  const { connect } = laptop({ '.mcp.json': { mcpServers: { a: { url: 'http://127.0.0.1:1/mcp' } } } });
  const { argv } = process;
  process.argv = [process.execPath, '/project/node_modules/.bin/flowforge-mcp'];
  onTestFinished(() => void Object.assign(process, { argv }));
  const { stdout, stderr } = await connect('claude-code --write --move --transport http --config hub.yaml');

  expect(stderr).toContain('Run: npx flowforge-mcp serve --config ');
  expect(stdout).toContain('run: npx flowforge-mcp login NAME --config hub.yaml');
});

test.each([
  ['claude-desktop', { command: 'flowforge-mcp', args: ['bridge', URL], env: { FLOWFORGE_MCP_KEY: SECRET } }],
  ['cursor', { url: URL, headers: { 'X-API-Key': SECRET } }],
])('%s is not asked for a key that its entry has', async (client, flowforge) => {
  const { connect, read } = laptop({
    [CONFIG]: { plugins: [], transport: 'http', auth: { type: 'api-key', secret: SECRET } },
    'file.json': { mcpServers: { flowforge } },
  });

  expect(await connect(`${client} --write --file file.json`)).toMatchObject({
    status: 0,
    stderr: expect.not.stringContaining('FLOWFORGE_MCP_KEY'),
  });
  expect(read('file.json')).toContain(SECRET);
});

test.each([
  [undefined, [], 'starts a bridge'],
  [{ type: 'api-key', secret: SECRET }, ['--key-header', 'X-API-Key'], 'Add FLOWFORGE_MCP_KEY'],
  [{ type: 'jwt', secret: SECRET }, [], 'Add FLOWFORGE_MCP_TOKEN'],
])('Claude Desktop gets the bridge to an HTTP host with auth %j', async (auth, flags, advice) => {
  const { connect } = laptop({ [CONFIG]: { plugins: [], transport: 'http', auth } });
  const { stdout, stderr } = await connect('claude-desktop');

  expect(JSON.parse(stdout).mcpServers.flowforge).toEqual({
    command: process.execPath,
    args: [BIN, 'bridge', URL, ...flags],
    env: { XDG_DATA_HOME: process.env.XDG_DATA_HOME },
  });
  expect(stderr).toContain(advice);
});

test.each([true, false])('the account page shows what connect prints (key: %s)', async (hasKey) => {
  const auth = hasKey ? { type: 'api-key', secret: SECRET, header: 'Authorization' } : undefined;
  const { connect } = laptop({ [CONFIG]: { name: 'my tools', plugins: [], transport: 'http', auth } });
  const shown = settingsOf('my tools', URL, hasKey);

  for (const [index, client] of ['claude-code', 'cursor', 'vscode', 'codex'].entries())
    expect(await connect(client)).toMatchObject({
      stdout: `${shown[index]?.text}\n`,
      stderr: expect.stringContaining(`Add this to ${shown[index]?.file}.`),
    });
});
