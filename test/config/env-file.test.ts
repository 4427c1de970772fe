import { symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { afterEach, expect, test, vi } from 'vitest';
import { loadEnvFile, realEnvironment } from '../../core/config/env-file.js';
import { readAuth, readConfig } from '../../core/config/read.js';
import { withReadOnlyStore } from '../../core/host/dry-run-store.js';
import * as files from '../../core/model/files.js';
import { runInProcess } from '../cli/in-process.js';
import { project, writeFiles } from '../support/process.js';

const YAML = `plugins: []\nname: \${SHOP_NAME:-unset}`;
const configIn = (folder: string) => readConfig(join(folder, 'c.yaml'));
const read = (env: string | Uint8Array) => configIn(project({ 'c.yaml': YAML, '.env': env }));

afterEach(() => {
  vi.unstubAllEnvs();
  vi.restoreAllMocks();
  loadEnvFile(undefined);
});

test.each([
  ['SHOP_NAME=café', 'café'],
  ['\ufeffSHOP_NAME=one\r\nOTHER=two\r\n', 'one'],
  ['# a comment\nexport SHOP_NAME = "a # b" # c', 'a # b'],
  ["SHOP_NAME='$HOME'", '$HOME'],
  ['# SHOP_NAME=one', 'unset'],
])('%j gives %j', async (env, name) => {
  expect(await read(env)).toMatchObject({ name, warnings: [] });
});

test('the real environment wins, even when it is empty or spells a proxy variable otherwise', async () => {
  vi.stubEnv('SHOP_NAME', '').stubEnv('SHOP_PROXY', 'real');
  expect(await read('SHOP_NAME=file\nshop_proxy=file\nSHOP_KEY=file')).toMatchObject({ name: 'unset' });
  expect(process.env.shop_proxy).toBeUndefined();
  expect([process.env.SHOP_KEY, realEnvironment().SHOP_KEY]).toEqual(['file', undefined]);
});

test('each read sees a changed or removed value, and no other config sees it', async () => {
  const folder = project({ 'c.yaml': YAML, '.env': 'SHOP_NAME=one' });
  const names = [(await configIn(folder)).name, (await configIn(project({ 'c.yaml': YAML }))).name];
  for (const text of ['SHOP_NAME=two', '']) {
    writeFiles(folder, { '.env': text });
    names.push((await configIn(folder)).name);
  }
  expect(names).toEqual(['one', 'unset', 'two', 'unset']);
});

test("a dry run keeps the proposed config's variables after it has read the one in use", async () => {
  const current = project({ 'c.yaml': YAML, '.env': 'SHOP_NAME=current' });
  const config = await withReadOnlyStore(await read('SHOP_NAME=proposed'), join(current, 'c.yaml'));
  expect([config.readsStoreOf?.name, process.env.SHOP_NAME]).toEqual(['current', 'proposed']);
});

test('a key that has left the file is revoked, although the config no longer loads', async () => {
  const keys = ['A', 'B'].map((name) => ({ name, scopes: ['shop'], secret: `\${SHOP_${name}}` }));
  const [a, b] = ['A', 'B'].map((name) => `SHOP_${name}=${name.repeat(40)}\n`);
  const folder = project({
    'c.yaml': JSON.stringify({ auth: { type: 'api-key', keys } }),
    '.env': `${a}${b}`,
  });
  const { auth } = await configIn(folder);
  writeFiles(folder, { '.env': `${a}` });
  const left = JSON.stringify(await readAuth(join(folder, 'c.yaml'), auth));
  expect([left.includes('"A"'), left.includes('"B"')]).toEqual([true, false]);
});

test.each([
  [{ 'package.json': `{ "flowforge": { "plugins": [], "name": "\${SHOP_NAME}" } }` }, 'sub', 'top'],
  [{ 'package.json': '{}', 'flowforge.config.yaml': YAML }, 'sub', 'top'],
  [
    {
      'package.json': '{}',
      'flowforge.config.mjs': 'export default { plugins: [], name: process.env.SHOP_NAME };',
    },
    'sub',
    'top',
  ],
  [{ 'package.json': '{}' }, '.', undefined],
])('with %j, a command in %s gets %s', async (config, cwd, name) => {
  const folder = project({ ...config, '.env': 'SHOP_NAME=top', 'sub/.env': 'SHOP_NAME=sub' });
  const { status } = await runInProcess(['list'], { cwd: join(folder, cwd) });
  expect([status, process.env.SHOP_NAME]).toEqual([0, name]);
});

test('a folder of that name is skipped, and a file that cannot be read is named', async () => {
  expect(await configIn(project({ 'c.yaml': YAML, '.env/bin/python': '' }))).toMatchObject({ warnings: [] });
  await expect(read(Buffer.from('\ufeffSHOP_NAME=one', 'utf16le'))).rejects.toThrow(/\.env:\n.*UTF-16/);
  const looped = project({ 'c.yaml': YAML });
  symlinkSync('.env', join(looped, '.env'));
  await expect(configIn(looped)).rejects.toThrow(/\.env:\n.*ELOOP/);
});

test('a file that this user may not read is a warning, and explains an unset variable', async () => {
  // Permissions do not stop root, whom the tests may run as.
  const { readTextFile } = files;
  vi.spyOn(files, 'readTextFile').mockImplementation((path) => {
    if (String(path).endsWith('.env')) throw Object.assign(new Error(), { code: 'EACCES' });
    return readTextFile(path);
  });
  expect((await read('')).warnings).toEqual([expect.stringContaining('.env cannot be read (EACCES)')]);
  const needy = project({ 'c.yaml': `name: \${SHOP_NAME}`, '.env': '' });
  await expect(configIn(needy)).rejects.toThrow(/SHOP_NAME is not set.*\n.*EACCES/);
});

test('a variable that is needed before the file is read is ignored, with a warning', async () => {
  vi.stubEnv('FLOWFORGE_CONFIG', undefined);
  expect((await read('FLOWFORGE_CONFIG=other.yaml')).warnings).toEqual([expect.stringContaining('ignored')]);
  expect(process.env.FLOWFORGE_CONFIG).toBeUndefined();
});

test('a line that sets nothing is named by its number, also beside the mistake that it causes', async () => {
  const env = '# a comment\nOTHER="one\ntwo"\n\nSHOP_NAME: s3cret\n';
  const warning = 'In .env, line 5 sets nothing. Write NAME=value.';
  expect((await read(env)).warnings).toEqual([warning]);
  const configs = {
    'c.yaml': `name: \${SHOP_NAME}`,
    'c.mjs': 'export default { name: Number(process.env.SHOP_NAME) };',
  };
  for (const [name, text] of Object.entries(configs))
    await expect(readConfig(join(project({ [name]: text, '.env': env }), name))).rejects.toThrow(warning);
});
