// `add` and `remove`, through the command line.
import { chmodSync, lstatSync, readdirSync, readFileSync, statSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, describe, expect, onTestFinished, test, vi } from 'vitest';
import { loadEnvFile } from '../../../../core/config/env-file.js';
import { runInProcess } from '../../../cli/in-process.js';
import { project, ROOT } from '../../../support/process.js';
import { serve, startFake, tool } from '../fake.js';

const CONFIG = 'flowforge.config.yaml';
const CHILD = join(ROOT, 'test/plugins/mount/child.mjs');
const KEY = 'hunter2-42';
const SPEC = JSON.stringify({
  openapi: '3.0.0',
  info: { title: 'Pets', version: '1' },
  paths: {
    '/pets': {
      get: { operationId: 'listPets', summary: 'List the pets.', responses: { 200: { description: 'ok' } } },
    },
  },
});

function folder(files: Record<string, string> = {}) {
  const cwd = project(files);
  return {
    cwd,
    read: (name = CONFIG) => readFileSync(join(cwd, name), 'utf8'),
    async run(...args: string[]) {
      const result = await runInProcess(args, { cwd });
      return { ...result, all: result.stdout + result.stderr };
    },
  };
}

afterAll(() => void loadEnvFile(undefined));

describe('add', () => {
  test('makes a config, shows the tools, and keeps the secret out of both', async () => {
    const { url, got } = await startFake();
    const { run, read } = folder({ 'plugins/other.js': 'throw 1' });
    const { status, stdout, all } = await run(
      'add',
      '-H',
      `Authorization: Bearer ${KEY}`,
      'crm',
      '--url',
      url,
    );
    expect(status).toBe(0);
    expect(stdout).toMatch(
      /crm has 1 tool, about \d+ tokens.\n {2}crm_work +\d+ tokens +The test called work/,
    );
    expect(stdout).toContain("FlowForge's own tools are not served");
    expect(all).toContain('at its next start or reload');
    expect(all).not.toContain(KEY);
    expect(read()).toBe(
      `plugins: []\nmcpServers:\n  crm:\n    url: ${url}\n    headers:\n      Authorization: Bearer \${CRM_TOKEN}\n`,
    );
    expect((await run('call', 'crm_work')).stdout).toBe('ran work\n');
    expect(got('tools/call')[0]?.headers.authorization).toBe(`Bearer ${KEY}`);
  });

  test('a command gets what was typed, with paths from where it was typed', async () => {
    const { run, read, cwd } = folder({ 'child.mjs': readFileSync(CHILD, 'utf8') });
    const config = ['--config', 'new/config.json'];
    const typed = `a$b \${1} $\${HOME}`;
    expect(
      (await run('add', 'kid', ...config, '-e', 'A=1', `TYPED=${typed}`, '--', 'node', 'child.mjs')).status,
    ).toBe(0);
    expect(JSON.parse(read('new/config.json')).mcpServers.kid).toMatchObject({ args: ['child.mjs'], cwd });
    expect(JSON.parse((await run('call', 'kid_about', ...config)).stdout).env.TYPED).toBe(
      `a$b \${1} \${HOME}`,
    );
  });

  test("a failure writes nothing, and shows the server's stderr without the secret", async () => {
    const { run, cwd } = folder();
    const flags = ['--config', 'new/c.yaml', '-e', `API_TOKEN=${KEY}`, '--env', 'NEEDS=/missing'];
    const { status, stderr } = await run('add', 'kid', ...flags, '--', 'node', CHILD);
    expect(status).toBe(1);
    expect(stderr).toMatch(/kid was not added: it exited with status 3.*database with \[redacted\]/s);
    expect((await run('add', 'kid', '--', 'no-such-program -y')).stderr).toContain('without the quotes');
    expect(readdirSync(cwd)).toEqual([]);
  });

  test("it goes by the config's rules and lock, starts no other server, and prints only text", async () => {
    const tools = [tool('work', { description: 'Works\x1b[2J\u202e.' }), tool('mute', { description: '' })];
    const [{ url }, other] = await Promise.all([startFake({ 'tools/list': () => ({ tools }) }), startFake()]);
    const before = `rules: { description-present: error, hidden-text: warn }\nmcpServers:\n  a: { url: "${other.url}" }\n  b: { url: "\${UNSET_URL}" }\n`;
    const { run, read } = folder({
      [CONFIG]: before,
      'flowforge.lock.json': '{"lockfileVersion":1,"plugins":{}}',
    });
    const { status, stdout, stderr } = await run('add', 'crm', url);
    expect(status).toBe(0);
    expect(stdout).toMatch(/and 1 withheld.*error crm_mute \(description-present\).*flowforge-mcp lock crm/s);
    expect(stdout).not.toMatch(/[^\n -~…]/);
    expect(stderr).toContain('UNSET_URL is not set');
    expect(other.got('initialize')).toEqual([]);
    await run('remove', 'crm');
    expect(read()).toBe(before);
  });

  test('it tells of a name that is still disabled, and of tools that no host would serve', async () => {
    const { url } = await startFake({
      'tools/list': () => ({ tools: ['a', 'b', 'c'].map((one) => tool(one)) }),
    });
    const { run } = folder({ [CONFIG]: 'plugins: []\nstore: s.db\ntools: { exclude: [crm_c] }\n' });
    await run('disable', 'crm', '--server');
    await run('disable', 'crm_b');
    expect((await run('add', 'crm', url)).stdout).toMatch(
      /1 tool,.*crm_b +withheld +.*It is disabled.*crm_c +withheld +`tools`.*No host will start crm. \S+ disabled "crm"/s,
    );
  });

  test("a document's own key goes in --spec-header", async () => {
    const { url, stop } = await serve((request, response) =>
      response.writeHead(request.headers['x-key'] === KEY ? 200 : 401).end(SPEC),
    );
    onTestFinished(stop);
    const { run, read } = folder();
    const args = ['add', 'pets', '--openapi', url, '--base-url', 'http://127.0.0.1:1'];
    expect((await run(...args)).stderr).toContain('Put its credentials in --spec-header');
    expect((await run(...args, '--spec-header', `X-Key: ${KEY}`)).status).toBe(0);
    expect(read()).toContain(`specHeaders:\n      X-Key: \${PETS_KEY}`);
  });

  test('a slow start says that it is waiting', async () => {
    vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout'], shouldAdvanceTime: true });
    onTestFinished(() => void vi.useRealTimers());
    const { url } = await startFake({ 'tools/list': () => vi.advanceTimersByTime(3000) && { tools: [] } });
    expect((await folder().run('add', 'crm', url)).stderr).toContain('Waiting for crm to start');
  });

  test.each([
    ['Bearer resource_metadata="http://127.0.0.1:1/"', 0, 'Sign in with: flowforge-mcp login crm'],
    ['Bearer', 1, 'Give it a valid key'],
  ])('a 401 with %s', async (challenge, status, advice) => {
    const { url, stop } = await serve((request, response) =>
      response.writeHead(request.url === '/mcp' ? 401 : 404, { 'www-authenticate': challenge }).end(),
    );
    onTestFinished(stop);
    const { run, cwd } = folder();
    expect(await run('add', 'crm', '--url', url)).toMatchObject({
      status,
      all: expect.stringContaining(advice),
    });
    expect(readdirSync(cwd)).toEqual(status === 0 ? [CONFIG] : []);
  });

  test("an API goes into package.json's key, and the default plugins stay", async () => {
    const { run, read } = folder({
      'package.json': '{\n\t"flowforge": {\n\t\t"name": "a"\n\t}\n}\n',
      'pets.json': SPEC,
    });
    const { stdout } = await run('add', 'pets', '--openapi', 'pets.json', '--base-url', 'http://127.0.0.1:1');
    expect(stdout).toMatch(/pets_list_?pets.*"plugins" now names them/is);
    expect(JSON.parse(read('package.json')).flowforge).toEqual({
      name: 'a',
      plugins: ['flowforge-mcp/flowforge', './plugins/*'],
      apis: { pets: { spec: './pets.json', baseUrl: 'http://127.0.0.1:1' } },
    });
  });

  test("it follows a link, keeps the file's mode, and fills a null key", async () => {
    const { url } = await startFake();
    const { run, read, cwd } = folder({ 'real.yaml': 'mcpServers:\n' });
    symlinkSync('real.yaml', join(cwd, CONFIG));
    chmodSync(join(cwd, 'real.yaml'), 0o640);
    expect((await run('add', 'crm', url)).stderr).not.toContain('cannot start');
    expect(read('real.yaml')).toBe(`mcpServers:\n  crm:\n    url: ${url}\n`);
    expect(lstatSync(join(cwd, CONFIG)).isSymbolicLink()).toBe(true);
    expect(statSync(join(cwd, CONFIG)).mode & 0o777).toBe(0o640);
  });

  test.each([
    [['own', '--', 'x'], 'first run: flowforge-mcp remove own'],
    [['theirs', '--', 'x'], 'taken, in .mcp.json'],
    [['a b', '--', 'x'], 'The name comes first'],
    [['a'], 'Give one of'],
    [['a', '--url', 'http://127.0.0.1:1', '--', 'x'], 'Give one of'],
    [['a', '--url', `ftp://me:${KEY}@example.com`], 'http'],
    [['a', '-e', KEY, '--', 'x'], 'NAME=VALUE'],
    [['a', '-H', KEY, '--url', 'http://127.0.0.1:1'], 'Name: value'],
    [['a', `--token=${KEY}`], "unknown option '--token'"],
    [['a', `-k${KEY}`], "unknown option '-k'"],
    [['a', '-H', 'A: b', '--', 'x'], 'use --env'],
    [['a', '-e', `A=\${UNSET_ONE}`, '--', 'x'], 'UNSET_ONE is not set'],
  ])('refuses %j', async (args, message) => {
    const text = 'mount: [.mcp.json]\nmcpServers: { own: { command: x } }\n';
    const { run, read } = folder({
      [CONFIG]: text,
      '.mcp.json': '{"mcpServers":{"theirs":{"command":"x"}}}',
    });
    const { status, stderr, all } = await run('add', ...args);
    expect({ status, stderr }).toEqual({ status: 2, stderr: expect.stringContaining(message) });
    expect(all).not.toContain(KEY);
    expect(read()).toBe(text);
  });
});

describe('remove', () => {
  test('the last server leaves its key, and a secret that it held goes to .env', async () => {
    const { run, read } = folder({
      [CONFIG]: `# top\nmcpServers:\n  crm:\n    command: x\n    env: { A: "\${MINE}", B: "\${UNSET_ONE}", TOKEN: ${KEY} }\ntools: { exclude: [crm_drop] }\n`,
      '.env': 'MINE=1\n',
    });
    const { stdout, all } = await run('remove', 'crm');
    expect(stdout).toMatch(/Left in .env: MINE, CRM_TOKEN.*still named under: tools/s);
    expect(all).not.toContain(KEY);
    expect(read()).toBe('# top\nmcpServers: {}\ntools: { exclude: [crm_drop] }\n');
    expect(read('.env')).toBe(`MINE=1\nCRM_TOKEN=${KEY}\n`);
  });

  test('an rc file may be JSON with comments', async () => {
    const { run, read } = folder({
      '.flowforgerc': '\ufeff// mine\n{ "mcpServers": { "crm": { "command": "x" } } }',
    });
    await run('remove', 'crm');
    expect(read('.flowforgerc')).toBe('\ufeff// mine\n{ "mcpServers": {} }');
  });

  test.each([`mount: ["\${UNSET_ONE:-other.json}"]`, '$import: other.json'])(
    'under %s it disables the server',
    async (line) => {
      const other = '{"mcpServers":{"crm":{"command":"x"}}}';
      const text = `${line}\nmcpServers:\n  crm:\n    scopes: [a]\n`;
      const { run, read } = folder({ [CONFIG]: text, 'other.json': other });
      expect((await run('remove', 'crm')).stdout).toContain('comes from other.json');
      expect([read(), read('other.json')]).toEqual([`${text}    disabled: true\n`, other]);
      expect(JSON.parse((await run('list', '--json')).stdout).plugins).toEqual([]);
    },
  );

  test.each([
    ['mcpServers: { crms: { command: x } }', 'Did you mean "crms"?'],
    ['mcpServers: { crm: &c { command: x }, b: *c }', 'anchor'],
    [`mount: ["\${UNSET_ONE}"]\nmcpServers: { crm: { scopes: [a] } }`, 'UNSET_ONE is not set'],
    ['$import: other.yaml', 'remove crm --config other.yaml'],
    ['mcpServers: {', CONFIG],
  ])('refuses under %j', async (text, message) => {
    const { run, read } = folder({ [CONFIG]: text, 'other.yaml': 'apis: { crm: { spec: x } }' });
    expect(await run('remove', 'crm')).toMatchObject({ status: 2, stderr: expect.stringContaining(message) });
    expect(read()).toBe(text);
  });
});
