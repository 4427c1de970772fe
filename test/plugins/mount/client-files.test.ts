// biome-ignore-all lint/suspicious/noTemplateCurlyInString: these are the clients' own placeholders
import { mkdirSync, writeFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import type { ConfigInput } from 'flowforge-mcp';
import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { parseEnvFile } from '../../../core/config/env-file.js';
import { parseConfig } from '../../../core/config/parse.js';
import { pluginEntries } from '../../../core/config/shorthand.js';
import type { Message } from '../../support/clients.js';
import { project } from '../../support/process.js';

const URL = 'https://example.com/mcp';

beforeEach(() => void vi.stubEnv('TOKEN', 't0ken').stubEnv('HOME', project({})));
afterEach(() => void vi.unstubAllEnvs());

async function read(
  name: string,
  content: unknown,
  more: ConfigInput = {},
  others: Record<string, object> = {},
) {
  const isRaw = typeof content === 'string' || content instanceof Uint8Array;
  const beside = Object.entries(others).map(([path, value]) => [path, JSON.stringify(value)]);
  const folder = project({
    ...Object.fromEntries(beside),
    [name]: isRaw ? content : JSON.stringify(content),
  });
  const warnings: string[] = [];
  const config = parseConfig({ plugins: [], mount: [name], ...more }, join(folder, 'flowforge.config.json'));
  const entries = await pluginEntries(config, { warn: (line: unknown) => void warnings.push(String(line)) });
  const servers: Message = Object.fromEntries(
    entries
      .filter(({ isFeature }) => !isFeature)
      .map((entry) => [entry.name, { ...entry, ...(entry.options as object) }]),
  );
  return { servers, folder, warnings: warnings.join('\n') };
}

test("Claude Code's variables are filled in, and a bare $ or a shell's is left alone", async () => {
  const args = ['${TOKEN}', '${NO_SUCH:-else}', '$TOKEN', '${x%/}'];
  const { servers, folder } = await read('.mcp.json', {
    mcpServers: {
      local: { type: 'stdio', command: 'npx', args },
      remote: { type: 'streamable-http', url: URL, headers: { Authorization: 'Bearer ${TOKEN}' } },
      copilot: { type: 'local', command: 'x', tools: ['read'] },
    },
  });

  expect(servers).toMatchObject({
    local: { prefix: 'local', command: 'npx', args: ['t0ken', 'else', '$TOKEN', '${x%/}'], cwd: folder },
    remote: { url: URL, headers: { Authorization: 'Bearer t0ken' } },
    copilot: { type: 'stdio', tools: { include: ['read'], exclude: [] } },
  });
});

test("VS Code's file may have a BOM, CRLF, comments and trailing commas", async () => {
  const text = `\uFEFF{ // mine
    "inputs": [{ "id": "key" }],
    "servers": {
      "files": { "command": "x", "args": ["\${workspaceFolder}\${/}a", "\${userHome}",], "envFile": ".env",
        "env": { "PORT": 5, "NONE": null, "T": "\${env:TOKEN}", "V": 1.10, "ID": 12345678901234567891 }, "dev": { "watch": "*" }, },
      /* asks */ "asks": { "url": "${URL}", "headers": { "Key": "\${input:key}" } },
    },
  }`;
  const { servers, folder, warnings } = await read('.vscode/mcp.json', text.replaceAll('\n', '\r\n'));

  expect(servers.files).toMatchObject({
    args: [join(folder, 'a'), homedir()],
    envFile: join(folder, '.env'),
  });
  expect(servers.files.env).toEqual({ PORT: 5, T: 't0ken', V: '1.10', ID: '12345678901234567891' });
  expect(servers.asks.unusable).toContain('${input:key}');
  expect(warnings).toContain('ignored: dev');
});

test("Codex's TOML names its variables", async () => {
  const { servers } = await read(
    'config.toml',
    `\uFEFF# mine\r
    [mcp_servers.local]\r
    command = "x"
    args = ["\${TOKEN}"]
    env_vars = ["TOKEN", { name = "NO_SUCH" }]
    tool_timeout_sec = 1.5
    startup_timeout_sec = 20
    enabled_tools = ["a", "b"]
    disabled_tools = ["b"]
    required = true
    [mcp_servers.remote]
    url = "${URL}"
    bearer_token_env_var = "TOKEN"
    http_headers = { A = "1" }
    env_http_headers = { B = "TOKEN", C = "NO_SUCH" }
    [mcp_servers.off]
    command = "x"
    enabled = false
    [mcp_servers.unset]
    url = "${URL}"
    bearer_token_env_var = "NO_SUCH"`,
  );

  expect(Object.keys(servers)).toEqual(['local', 'remote', 'unset']);
  expect(servers).toMatchObject({
    local: { args: ['${TOKEN}'], env: { TOKEN: 't0ken' }, timeoutMs: 1500, startMs: 20_000, required: true },
    remote: { headers: { A: '1', B: 't0ken', Authorization: 'Bearer t0ken' } },
    unset: { unusable: expect.stringContaining('NO_SUCH') },
  });
  expect(servers.local.tools).toEqual({ include: ['a', 'b'], exclude: ['b'] });
});

test.each([
  [
    '.gemini/settings.json',
    { httpUrl: URL, headers: { K: '$TOKEN' }, timeout: 900 },
    { type: 'http', url: URL, headers: { K: 't0ken' }, timeoutMs: 900 },
  ],
  [
    '.gemini/settings.json',
    { command: 'x', includeTools: ['a'], excludeTools: ['b'] },
    { tools: { include: ['a'], exclude: ['b'] } },
  ],
  [
    'cline_mcp_settings.json',
    { type: 'streamableHttp', url: URL, timeout: 1800 },
    { type: 'http', timeoutMs: 1_800_000 },
  ],
  ['cline_mcp_settings.json', { transportType: 'sse', url: URL, command: 'x' }, { type: 'sse', url: URL }],
  [
    'cline_mcp_settings.json',
    { transport: { type: 'sse', url: URL }, timeout: 5 },
    { type: 'sse', url: URL, timeoutMs: 5000 },
  ],
  [
    '.mcp.json',
    { url: URL, oauth: { clientId: 'a', callbackPort: 8080 } },
    { oauth: { redirectUri: 'http://localhost:8080/callback' } },
  ],
  [
    '.gemini/settings.json',
    { url: URL, oauth: { redirectUri: 'http://localhost:1/back' } },
    { oauth: { redirectUri: 'http://localhost:1/back' } },
  ],
  [
    'copied.json',
    { command: 'x', excludeTools: ['a'], disabledTools: ['b'], tools: { c: { enabled: false } } },
    { tools: { exclude: ['a', 'b', 'c'] } },
  ],
  [
    'copied.json',
    { command: 'x', includeTools: ['a', 'b'], tools: ['b', 'c'] },
    { tools: { include: ['b'] } },
  ],
  ['copied.json', { command: 'x', includeTools: [] }, { tools: { include: [] } }],
  ['copied.json', { command: 'x', sandboxEnabled: false, alwaysAllow: ['a'] }, { command: 'x' }],
  ['copied.json', { command: 'x', url: URL, timeout: 60 }, { command: 'x', timeoutMs: 60_000 }],
  ['copied.json', { command: 'x', timeout: '60' }, { timeoutMs: 60_000 }],
  ['copied.json', { command: 'x', tool_timeout_sec: '${NO_SUCH:-1.5}' }, { timeoutMs: 1500 }],
  ['copied.json', { command: null, url: URL }, { url: URL }],
  ['copied.json', { command: 'x', timeout: 2 ** 31 }, { timeoutMs: 86_400_000 }],
  ['mcp_config.json', { serverUrl: URL }, { url: URL }],
  [
    '.cursor/mcp.json',
    { url: URL, auth: { CLIENT_ID: 'a', CLIENT_SECRET: 'b' } },
    { oauth: { clientId: 'a', clientSecret: 'b', grant: 'authorization_code' } },
  ],
])('%s: %j', async (name, entry, expected) => {
  const { servers } = await read(name, { mcpServers: { one: entry } });

  expect(servers.one).toMatchObject(expected);
  expect(servers.one.unusable).toBeUndefined();
});

test('servers that the client has switched off are left out', async () => {
  const [on, off] = [{ command: 'x' }, { command: 'x', disabled: true }];
  const { servers } = await read(
    'settings.json',
    {
      mcp: { allowed: ['a', 'b', 'c', 'e', 'f', 'g'], excluded: ['b'] },
      mcpServers: { a: on, b: on, c: off, d: on, e: on, f: off, g: { ...on, disabled: 'True' } },
    },
    { mcpServers: { e: { disabled: true }, f: { disabled: false } } },
  );

  expect(Object.keys(servers)).toEqual(['a', 'f']);
});

test.each([
  [{ command: 'x', env: { A: '${NO_SUCH}' } }, 'NO_SUCH is not set'],
  [{ url: '${file:./nowhere}' }, 'ENOENT'],
  [{ url: 'ftp://example.com' }, 'url: '],
  [{ url: URL, headers: { A: 'one\ntwo' } }, 'one line'],
  [{ command: 'x', includeTools: 'a' }, 'list of names'],
  [{ command: 'x', env: { A: 'a\0b' } }, 'env.A: Remove its NUL'],
  [{ command: 'x', tools: { exclude: 'a' } }, 'list of names'],
  [{ command: 'x', disabled: 'yes' }, 'true or false'],
  [{ command: 'x', enabled: '${NO_SUCH}' }, 'NO_SUCH is not set'],
  [{ command: 'x', sandboxEnabled: true }, 'sandboxEnabled: false'],
  [{ command: 'x', blockedTools: ['a'] }, 'blockedTools: false'],
  [{ command: 'x', experimental_environment: 'remote' }, 'experimental_environment: false'],
  [{ type: 'ws', url: URL }, 'type: '],
  [null, '"command" or "url"'],
])('%j spoils only its own entry', async (bad, reason) => {
  const { servers } = await read('.mcp.json', { mcpServers: { bad, good: { command: 'x' } } });

  const { isConfined: _, ...options } = servers.bad.options;
  expect(options).toEqual({ unusable: expect.stringContaining(reason) });
  expect(servers.good.unusable).toBeUndefined();
});

test('a server without a name is skipped, with a word', async () => {
  const { servers, warnings } = await read('.mcp.json', {
    mcpServers: { '': { url: URL }, a: { url: URL } },
  });

  expect(Object.keys(servers)).toEqual(['a']);
  expect(warnings).toContain('has no name');
});

test("the config's entry is merged over the file's, and can give what that lacks", async () => {
  const mcpServers = {
    one: { command: 'x', env: { KEPT: 'a', KEY: '${input:key}' }, excludeTools: ['wipe'] },
    two: { command: 'x' },
  };
  const over = {
    one: { env: { KEY: 'k' }, scopes: ['docs'], tools: { exclude: ['drop'] } },
    two: { url: URL },
  };
  const { servers } = await read('.mcp.json', { mcpServers }, { mcpServers: over });

  expect(servers.one).toMatchObject({
    env: { KEPT: 'a', KEY: 'k' },
    scopes: ['docs'],
    tools: { exclude: ['wipe', 'drop'] },
  });
  expect(servers.two.options).toEqual({ url: URL });
});

test('an entry that is this host is skipped, with a word (pitfall 37)', async () => {
  const mcpServers = {
    command: { command: 'npx', args: ['flowforge-mcp@1', 'serve', '--mount=.mcp.json'] },
    address: { url: 'http://127.0.0.1:4321/mcp/' },
    another: { command: 'npx', args: ['flowforge-mcp', 'serve', '--config', 'other.yaml'] },
    neighbour: { url: 'http://127.0.0.1:4322/mcp' },
  };
  const { servers, warnings } = await read(
    '.mcp.json',
    { mcpServers },
    { transport: 'http', http: { port: 4321 } },
  );

  expect(Object.keys(servers)).toEqual(['another', 'neighbour']);
  expect(warnings).toMatch(/"command" is this host itself.*"address" is this host itself/s);
});

test.each([
  ['a.json', '{\n"mcpServers": { "k": s3cret }}', 'mount-syntax'],
  ['a.json', '['.repeat(100_000), 'mount-syntax'],
  ['a.toml', '\nkey = s3cret', 'mount-syntax'],
  ['a.json', '{ "name": "a package" }', 'mount-no-servers'],
  ['a.json', Buffer.from('{"mcpServers": {"s3cret é": {}}}', 'latin1'), 'mount-unreadable'],
  ['a.json', Buffer.from('\uFEFF{}', 'utf16le'), 'mount-unreadable'],
])('a bad %s stops the start, and is not quoted (%#)', async (name, content, id) => {
  await expect(read(name, content)).rejects.toMatchObject({
    id,
    message: expect.not.stringContaining('s3cret'),
  });
});

test.each([
  ['A=1\n  \n  # C=3\nwords\n\tB = 2\t\n# D=4', { A: '1', B: '2' }],
  ['A= \rexport B=2\r\nC= # none', { A: '', B: '2', C: '' }],
  ['A=p#ss=1 # why\nB="a # b" # why\nC={"a": "b"}', { A: 'p#ss=1', B: 'a # b', C: '{"a": "b"}' }],
  ['A="one\r\nB=two"\nC="a\\n\\"b"\nD=\'C:\\new\\\'', { A: 'one\nB=two', C: 'a\n"b', D: 'C:\\new\\' }],
  ['A="open\nB="2"', { A: '"open', B: '2' }],
])('the envFile %j gives %j', (text, variables) => {
  expect(parseEnvFile(text)).toEqual(variables);
});

test('a file that is not there stops the start', async () => {
  await expect(read('a.json', '', { mount: ['b.json'] })).rejects.toMatchObject({ id: 'mount-unreadable' });
});

test("a filter in this host's own form holds in a client's file", async () => {
  const { servers } = await read('.mcp.json', {
    mcpServers: { own: { command: 'x', tools: { exclude: ['crash'] } } },
  });
  expect(servers.own.tools).toEqual({ include: ['*'], exclude: ['crash'] });
});

test("VS Code's remote types both try Streamable HTTP, then HTTP+SSE", async () => {
  const { servers } = await read('.vscode/mcp.json', {
    servers: { a: { type: 'http', url: URL }, b: { type: 'sse', url: URL } },
  });
  expect([servers.a.type, servers.b.type, servers.a.url]).toEqual([undefined, undefined, URL]);
});

test("Codex's callback goes to the servers that sign in", async () => {
  const { servers } = await read(
    'config.toml',
    `mcp_oauth_callback_port = 4321
    mcp_servers.a = { url = "${URL}" }
    mcp_servers.b = { url = "${URL}", bearer_token_env_var = "TOKEN" }`,
  );
  expect([servers.a.oauth.redirectUri, servers.b.oauth]).toEqual([
    'http://127.0.0.1:4321/callback',
    undefined,
  ]);
});

test("in a file of the user's own, the workspace is the project and not all of their home", async () => {
  const path = join(homedir(), '.cursor/mcp.json');
  mkdirSync(join(homedir(), '.cursor'));
  writeFileSync(
    path,
    JSON.stringify({
      mcpServers: { a: { command: '~/x', args: ['${workspaceFolder}'] }, b: { command: 'x', cwd: '~' } },
    }),
  );
  const { servers, folder } = await read('unused', '', { mount: [path] });
  expect(servers).toMatchObject({
    a: { command: `${homedir()}/x`, args: [folder], cwd: folder },
    b: { cwd: homedir() },
  });
});

test('a sandboxed server runs only if the config gives up its sandbox', async () => {
  const boxed = { command: 'x', sandboxEnabled: true };
  const { servers } = await read(
    '.vscode/mcp.json',
    { servers: { waived: boxed, merged: boxed } },
    { mcpServers: { waived: { sandboxEnabled: false }, merged: { args: ['y'] }, own: boxed } },
  );
  expect(servers.waived.options).toEqual({ command: 'x', env: {}, cwd: expect.any(String) });
  for (const name of ['merged', 'own'])
    expect(servers[name].options).toEqual({ isConfined: true, unusable: expect.stringContaining('sandbox') });
});

test("Claude Code's settings switch servers and tools off", async () => {
  const { servers } = await read(
    '.mcp.json',
    { mcpServers: { a: { url: URL }, b: { url: URL }, c: { url: URL } } },
    {},
    {
      '.claude/settings.json': { permissions: { deny: ['Bash(rm:*)', 'mcp__a__wipe', 'mcp__b'] } },
      '.claude/settings.local.json': { disabledMcpjsonServers: ['c'] },
    },
  );
  expect(Object.keys(servers)).toEqual(['a']);
  expect(servers.a.tools.exclude).toEqual(['wipe']);
});

test("so do Gemini's, whose sandbox holds its commands", async () => {
  const mcpServers = { remote: { url: URL }, local: { command: 'x' }, Off: { url: URL } };
  const { servers } = await read(
    '.gemini/settings.json',
    { mcpServers, tools: { sandbox: 'docker', exclude: ['remote__wipe', 'glob'] } },
    {},
    {
      '.gemini/mcp-server-enablement.json': { off: { enabled: false } },
    },
  );
  expect(Object.keys(servers)).toEqual(['remote', 'local']);
  expect(servers).toMatchObject({
    remote: { url: URL, tools: { exclude: ['wipe'] } },
    local: { unusable: expect.stringContaining('sandbox') },
  });
});

test("a file may name each caller's credentials, and the config's replace the file's shared one", async () => {
  vi.stubEnv('ODD', '${user:KEY}');
  const oauth = { exchange: true, audience: 'wiki', tokenUrl: URL };
  const own = { Authorization: 'Bearer ${user:KEY}' };
  const mcpServers = {
    tracker: { command: 'x', args: ['${caller:id}'], env: { KEY: '${user:KEY}', PLAIN: '${ODD}' } },
    wiki: { url: URL, oauth },
    crm: { url: URL, headers: { authorization: 'Bearer ${input:key}', 'X-Team': 'red' } },
    mail: { url: URL, oauth: { clientId: 'app' } },
    misplaced: { command: 'x', cwd: '${caller:id}' },
    malformed: { command: 'x', env: { KEY: '${user:KEY:-none}' } },
    misspelt: { command: 'x', env: { KEY: '${User:KEY}' } },
  };
  const over = { crm: { oauth: { perUser: true } }, mail: { headers: own } };
  const { servers } = await read('.mcp.json', { mcpServers }, { mcpServers: over });

  expect(servers.tracker).toMatchObject({ args: ['${caller:id}'] });
  expect(servers.tracker.env).toEqual({ KEY: '${user:KEY}', PLAIN: '$${user:KEY}' });
  expect(servers.wiki.oauth).toEqual(oauth);
  expect([servers.crm.headers, servers.crm.oauth]).toEqual([{ 'X-Team': 'red' }, { perUser: true }]);
  expect([servers.mail.headers, servers.mail.oauth]).toEqual([own, undefined]);
  expect(servers.misplaced.unusable).toContain('cwd: nothing fills');
  expect(servers.malformed.unusable).toContain('env.KEY: this ${user:…} is malformed');
  expect(servers.misspelt.unusable).toContain('${user:NAME}');
});
