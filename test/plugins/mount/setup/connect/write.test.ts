// `connect --write`.
import { execFileSync } from 'node:child_process';
import { chmodSync, existsSync, lstatSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import type { KeyValues } from 'flowforge-mcp';
import { expect, onTestFinished, test } from 'vitest';
import { CLIENTS } from '../../../../../plugins/mount/setup/connect/clients.js';
import { WrittenUrl } from '../../../../../plugins/mount/setup/connect/written-urls.js';
import { CONFIG, laptop } from './support.js';

const PLAIN = { [CONFIG]: 'plugins: []' };

test.each([
  ['linux', '.config'],
  ['darwin', 'Library/Application Support'],
  ['win32', 'AppData/Roaming'],
])('on %s the desktop apps keep their files in %s', (platform, folder) => {
  const { cwd } = laptop();
  const real = process.platform;
  Object.defineProperty(process, 'platform', { value: platform });
  onTestFinished(() => void Object.defineProperty(process, 'platform', { value: real }));

  expect(['claude-desktop', 'vscode'].map((name) => CLIENTS.get(name)?.userFile())).toEqual(
    ['Claude/claude_desktop_config.json', 'Code/User/mcp.json'].map((file) =>
      join(cwd, 'home', folder, file),
    ),
  );
});

test('comments, tabs, BOM, CRLF, mode and a link stay, and each backup is new, private and ignored', async () => {
  const before =
    '\ufeff{\r\n\t// mine\r\n\t"mcpServers": {\r\n\t\t"a": { "command": "a" }, // first\r\n\t},\r\n\t"b": 1.10\r\n}';
  const { connect, read, mode, cwd } = laptop({ ...PLAIN, 'real.json': before });
  const git = (...args: string[]) => execFileSync('git', args, { cwd, encoding: 'utf8' });
  git('init', '-q');
  chmodSync(join(cwd, 'real.json'), 0o640);
  symlinkSync('real.json', join(cwd, '.mcp.json'));
  await connect('claude-code --write');
  const once = read('real.json');
  await connect('claude-code --write --search');

  expect(once.replace(/\t\t"flowforge": {\r\n\t\t\t"type".*?\r\n\t\t},\r\n/s, '')).toBe(before);
  expect(read('real.json')).toContain('--search');
  expect(read('real.json')).not.toMatch(/[^\r]\n/);
  expect(lstatSync(join(cwd, '.mcp.json')).isSymbolicLink()).toBe(true);
  expect([mode('real.json'), mode('.mcp.json.bak')]).toEqual([0o640, 0o600]);
  expect([read('.mcp.json.bak'), read('.mcp.json.2.bak')]).toEqual([before, once]);
  expect(git('status', '--porcelain')).not.toContain('.bak');
});

test('what the user added to our entry stays, and a lost flag is named', async () => {
  const args = ['/old/node_modules/flowforge-mcp/dist/core/cli/main.js', 'serve', '--code'];
  const flowforge = { command: 'node', args, env: { KEY: 'mine' }, autoApprove: ['a'] };
  const { connect, data } = laptop(
    { ...PLAIN, '.mcp.json': { mcpServers: { flowforge } } },
    { XDG_DATA_HOME: '/data' },
  );

  expect((await connect('claude-code --write')).stderr).toContain('no longer has --code');
  expect(data('.mcp.json').mcpServers.flowforge).toMatchObject({
    command: process.execPath,
    env: { KEY: 'mine', XDG_DATA_HOME: '/data' },
    autoApprove: ['a'],
  });
});

test('a URL that was stored in version 1 is known, under its own config alone', async () => {
  const key = 'connect:dba38857496b63868b3443d40cbbb3284c635337cdb0a1557d805d0d8c4bab71';
  const stored = { version: 1, url: 'http://127.0.0.1:9/mcp', config: '/no/config.yaml' };
  const values = { get: async (asked: string) => (asked === key ? stored : undefined) } as KeyValues;
  const written = new WrittenUrl(values, '/no/.mcp.json', 'flowforge');

  expect([await written.get(stored.config), await written.get('/no/other.yaml')]).toEqual([
    stored.url,
    undefined,
  ]);
});

test.each([
  [{ mcpServers: { flowforge: { command: 'other' } } }, 'is not this host'],
  [{ mcpServers: { flowforge: { url: 'http://127.0.0.1:1/mcp' } } }, 'is not this host'],
  [
    { mcpServers: { flowforge: { command: 'flowforge-mcp', args: ['--server-url', 'x'] } } },
    'is not this host',
  ],
  [
    { mcpServers: { flowforge: { command: 'flowforge-mcp', args: ['serve', '--config', 'other.yaml'] } } },
    'add: --config other.yaml',
  ],
  ['{\n"mcpServers": { "key-123"', 'not valid JSON at line 2'],
  [[], 'holds no object'],
  [{ mcpServers: [] }, 'is not an object'],
])('%j is refused, and nothing changes', async (content, message) => {
  const { connect, all } = laptop({ ...PLAIN, 'other.yaml': '', '.mcp.json': content });
  const before = all();

  expect(await connect('claude-code --write')).toMatchObject({
    status: 2,
    stderr: expect.stringContaining(message),
  });
  expect(all()).toEqual(before);
});

test("--name puts ours beside a stranger's", async () => {
  const { connect, data } = laptop({
    ...PLAIN,
    '.mcp.json': { mcpServers: { flowforge: { command: 'other' } } },
  });
  await connect('claude-code --write --name hub');

  expect(data('.mcp.json').mcpServers).toMatchObject({
    flowforge: { command: 'other' },
    hub: { type: 'stdio' },
  });
});

test.each([
  ['cursor --move', 'add --write'],
  ['cursor --write --user --file a.json', 'either'],
  ['codex --write --file a.json', 'TOML'],
  ['cursor --write --name a.b', 'letters'],
])('%s is a mistake', async (line, message) => {
  const { connect, cwd } = laptop(PLAIN);

  expect(await connect(line)).toMatchObject({ status: 2, stderr: expect.stringContaining(message) });
  expect(existsSync(join(cwd, 'a.json'))).toBe(false);
});
