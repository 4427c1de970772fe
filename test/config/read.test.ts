import { join } from 'node:path';
import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { readConfig } from '../../core/config/read.js';
import { STACK, serveAndCall, toolFile } from '../loader/project.js';
import { project, run } from '../support/process.js';

const read = (name: string, text: string | Uint8Array) => readConfig(join(project({ [name]: text }), name));

function search(files: Record<string, string>, from = '.') {
  const before = process.cwd();
  process.chdir(join(project(files), from));
  return readConfig('').finally(() => process.chdir(before));
}

describe('the search', () => {
  const FOUND = 'name: found';
  it.each<[string, Record<string, string>, string?]>([
    ['up to the nearest package.json', { 'package.json': '{}', '.flowforgerc': FOUND, 'a/b/x': '' }, 'a/b'],
    ['in package.json', { 'package.json': '{ "flowforge": { "name": "found" } }' }],
    ['in a package.json with a BOM', { 'package.json': '\uFEFF{ "flowforge": { "name": "found" } }' }],
    ['beside a package.json with a BOM', { 'package.json': '\uFEFF{}', '.flowforgerc.yml': FOUND }],
    ['as flowforge.config.yaml', { 'flowforge.config.yaml': FOUND }],
  ])('finds a config %s', async (_, files, from) => {
    expect((await search(files, from)).name).toBe('found');
  });

  it.each([
    ['past a package.json', { '.flowforgerc': FOUND, 'a/package.json': '{}' }],
    ['upwards without a package.json', { '.flowforgerc': FOUND, 'a/x': '' }],
  ])('does not look %s, and then serves only FlowForge', async (_, files) => {
    const { file, plugins } = await search(files, 'a');
    expect([file, plugins.map(({ use }) => use)]).toEqual([undefined, ['flowforge-mcp/flowforge']]);
  });

  it.each(['', '# nothing yet\n'])('takes %j for a config with the default plugins', async (text) => {
    const { plugins, warnings } = await search({ '.flowforgerc.yaml': text });
    expect(warnings).toEqual([expect.stringContaining('.flowforgerc.yaml is empty')]);
    expect(plugins.map(({ use }) => use)).toEqual(['flowforge-mcp/flowforge', './plugins/*']);
  });
});

describe('JSON and YAML', () => {
  it.each([
    ['c.json', '\uFEFF{\r\n"name": "café"\r\n}\r\n'],
    ['C.JSON', '\uFEFF{ "name": "café" }\r\n'],
    ['c.yaml', '\uFEFFname: café\r\n'],
  ])('reads %s with a BOM and CRLF', async (name, text) => {
    expect((await read(name, text)).name).toBe('café');
  });

  it('fills in variables, as values and not as syntax', async () => {
    onTestFinished(() => void vi.unstubAllEnvs());
    vi.stubEnv('TEST_PORT', '81').stubEnv('TEST_NAME', 'a: "b" $&');
    const config = await read('c.yaml', `name: x-\${TEST_NAME}\nhttp:\n  port: \${TEST_PORT}`);
    expect(config).toMatchObject({ name: 'x-a: "b" $&', http: { port: 81 } });
    await expect(read('c.json', `{ "name": "\${TEST_UNSET}" }`)).rejects.toThrow('TEST_UNSET is not set');
  });

  it.each([
    ['c.json', '{\n"a": hunter2\n}'],
    ['c.json', '{ "name": "a long name",\n  "secret": hunter2,\n  "version": "a long version"\n}'],
    ['c.json', '{\n"secret": "hunter2",}'],
    ['c.yaml', 'name: a\nsecret: hunter2: x'],
    ['c.yaml', 'name: a\nsecret: *hunter2'],
    ['c.yaml', 'name: a\nsecret: !hunter2 x'],
  ])('gives the line of a mistake in %s without quoting it: %j', async (name, text) => {
    const error = await read(name, text).catch((thrown) => thrown);
    expect(error).toMatchObject({ code: 'config', message: expect.stringMatching(/at line 2: \w/) });
    expect(error.message).not.toContain('hunt');
  });

  it('gives every mistake at once, with the nearest key', async () => {
    const text = '{ "plugin": [], "http": { "port": 70000 }, "rules": { "list-order": "off" } }';
    const { message } = await read('c.json', text).catch((thrown) => thrown);
    expect(message).toContain('Unknown key "plugin". Did you mean "plugins"?');
    expect(message).toContain('Unknown key "rules.list-order". Did you mean "list-ordering"?');
    expect(message).toMatch(/http.port: .*65535/);
  });

  it('points to a key that belongs one level down', async () => {
    const text = '{ "confirmDestructive": true, "port": 1 }';
    const { message } = await read('c.json', text).catch((thrown) => thrown);
    expect(message).toContain('Did you mean "tools.confirmDestructive"?');
    expect(message).toContain('Did you mean "http.port"?');
  });

  it.each([
    ['auth: { type: jwt, secret:hunter }', 'Unknown key "auth.secret:…". Put a colon and a space'],
    ['auth: { type: jwt, secret=hunter }', 'Unknown key "auth.secret=…"'],
    ['auth: { type: jwt, secret hunter }', 'Unknown key "auth.secret …"'],
    ['auth: { type: api-key, secret: a,hunter }', 'Unknown key in "auth", not shown'],
    ['auth: { type: api-key, keys: [{ hunter123: ci }] }', 'Unknown key in "auth.keys.0", not shown'],
    ['cluster: { redisUrl:redis://:hunter@db }', 'Unknown key "cluster.redisUrl:…"'],
    ['{ secret:hunter }', 'Unknown key "secret:…"'],
    ['mcpServers: { token:hunter }', 'A key without a value "mcpServers.token:…"'],
  ])('does not show the secret that became a key in %s', async (text, expected) => {
    const { message } = await read('c.yaml', text).catch((thrown) => thrown);
    expect(message).toContain(expected);
    expect(message).not.toContain('hunter');
  });

  it("writes the scheme of Redis's URL as its client needs it for TLS", async () => {
    const { cluster } = await read('c.yaml', 'cluster: { redisUrl: "REDISS://:Pw@db" }');
    expect(cluster.redisUrl).toBe('rediss://:Pw@db');
  });

  it.each([
    ['c.json', Buffer.from('\uFEFF{}', 'utf16le'), 'UTF-16'],
    ['c.yaml', Buffer.from('name: café', 'latin1'), 'Windows-1252'],
  ])('names the encoding of a %s that is not UTF-8', async (name, bytes, cause) => {
    await expect(read(name, bytes)).rejects.toMatchObject({
      code: 'config',
      message: expect.stringContaining(`${cause}, perhaps). Save it as UTF-8`),
    });
  });

  it('names the encoding of a config in code that is not UTF-8, and exits 2', async () => {
    const cwd = project({ 'c.mjs': Buffer.from("export default { name: 'café' };", 'latin1') });
    const { status, stderr } = await run(['list', '--config', 'c.mjs'], { cwd });
    expect([status, stderr]).toEqual([
      2,
      expect.stringContaining('Windows-1252, perhaps). Save it as UTF-8'),
    ]);
  });

  it('refuses a secret file that is not UTF-8', async () => {
    const folder = project({ 'c.yaml': `name: \${file:word}`, word: Buffer.from('café', 'latin1') });
    await expect(readConfig(join(folder, 'c.yaml'))).rejects.toThrow(/word, which is not UTF-8/);
  });

  it('refuses a key that JSON repeats', async () => {
    const text = '{ "tools": { "exclude": ["a:b"] },\n  "tools": {} }';
    await expect(read('c.json', text)).rejects.toThrow('at line 2: duplicated mapping key');
  });
});

describe('$import', () => {
  const FILES = {
    '.flowforgerc.yaml': '$import: [shared/base.json]\nname: own\nplugins: [b]\nhttp: { port: 2 }',
    'shared/base.json': JSON.stringify({
      $import: '../more.yml',
      name: `\${TEST_UNSET}`,
      version: `\${file:version}`,
      plugins: ['a'],
    }),
    'shared/version': '7\n',
    'more.yml': 'http: { port: 1, path: /more }',
  };
  const named = (files: Record<string, string>) => readConfig(join(project(files), '.flowforgerc.yaml'));

  it.each([search, named])('merges objects and joins lists, by search and by name: %#', async (find) => {
    expect(await find(FILES)).toMatchObject({
      name: 'own',
      version: '7',
      plugins: [{ use: 'a' }, { use: 'b' }],
      http: { port: 2, path: '/more' },
    });
  });

  it.each([
    ['$import: .flowforgerc.yaml', 'goes in a circle'],
    ['$import: absent.yml', 'absent.yml, which is not a file'],
    ['$import: 1', 'takes a path'],
    ['[]', 'holds no keys'],
  ])('refuses an imported %j', async (text, message) => {
    await expect(named({ ...FILES, 'more.yml': text })).rejects.toMatchObject({
      id: 'config-import-invalid',
      message: expect.stringContaining(message),
    });
  });
});

describe('a config that is code', () => {
  it('may import a plugin that a glob also matches', async () => {
    const folder = project({
      'plugins/a.ts': `${toolFile('a')} import { definePlugin } from 'flowforge-mcp';
        export default definePlugin({ name: 'a', tools: [Probe] });`,
      'flowforge.config.ts': `import { defineConfig } from 'flowforge-mcp'; import a from './plugins/a.js';
        export default defineConfig({ plugins: ['./plugins/*', a] });`,
    });
    const env = { FLOWFORGE_CONFIG: join(folder, 'flowforge.config.ts') };
    expect((await serveAndCall(['a'], [], { cwd: '/', env })).texts).toEqual({ a: 'ran' });
  });

  it.each([
    ['type A = 1;\nthrow new Error("no vault");', 'no vault (flowforge.config.ts:2)'],
    ['export default null;', 'no default export'],
  ])('exits 2 rather than fall back to the defaults: %j', async (text, message) => {
    const { status, stderr } = await run(['serve'], { cwd: project({ 'flowforge.config.ts': text }) });
    expect(stderr).toContain(message);
    expect(stderr).not.toMatch(STACK);
    expect(status).toBe(2);
  });
});
