import { existsSync, readFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { expect, test } from 'vitest';
import { project, ROOT, run } from '../support/process.js';
import { runInProcess } from './in-process.js';

const read = (...path: string[]) => readFileSync(join(...path), 'utf8');

test('it makes a project that depends on the running copy and passes check --strict', async () => {
  const cwd = project();
  const folder = join(cwd, "My Café's tools");
  const { stdout } = await run(['init', "My Café's tools"], { cwd });

  expect(stdout).toContain('cd "My Café\'s tools"\n  npm install');
  expect(JSON.parse(read(folder, 'package.json'))).toMatchObject({
    name: 'my-caf-s-tools',
    dependencies: { 'flowforge-mcp': `file:${resolve(ROOT)}` },
  });
  expect(await run(['check', '--strict'], { cwd: folder })).toMatchObject({
    status: 0,
    stdout: expect.stringContaining('No problems in 1 tool.'),
  });
});

test('it takes --config, as every command does, and says that it has no use for it', async () => {
  const cwd = project();
  const { status, stderr } = await runInProcess(['init', '--config', 'other.yaml'], { cwd });
  expect(status).toBe(0);
  expect(stderr).toContain('Ignoring --config');
  expect(existsSync(join(cwd, 'flowforge.config.ts'))).toBe(true);
});

test.each([
  ['file:vendor/host.tgz', (cwd: string) => `file:${cwd}/vendor/host.tgz`],
  ['git+file:///srv/host.git#v1', () => 'git+file:///srv/host.git#v1'],
  ['file:gone.tgz', () => `file:${resolve(ROOT)}`],
])('inside a project that depends on %s', async (spec, expected) => {
  const manifest = JSON.stringify({ devDependencies: { 'flowforge-mcp': spec } });
  const cwd = project({ 'package.json': manifest, 'vendor/host.tgz': '' });
  await runInProcess(['init', 'apps/inner'], { cwd });

  expect(JSON.parse(read(cwd, 'apps/inner/package.json')).dependencies['flowforge-mcp']).toBe(expected(cwd));
});

test('it adds to a package.json that has the host, and changes no value', async () => {
  const own = {
    type: 'commonjs',
    scripts: { test: 'jest' },
    dependencies: { 'flowforge-mcp': 'file:host.tgz', typescript: '5.8.0' },
  };
  const cwd = project({ 'package.json': JSON.stringify(own) });
  const { stdout } = await runInProcess(['init'], { cwd });
  const manifest = JSON.parse(read(cwd, 'package.json'));

  expect(manifest).toMatchObject({ ...own, scripts: { test: 'jest', typecheck: 'tsc' } });
  expect(Object.keys(manifest.devDependencies)).toEqual(['@types/node', 'vitest']);
  expect(stdout).toContain('npx vitest run');
});

test('it overwrites and hides nothing, and says what is missing', async () => {
  const files = {
    'package.json': '{"name":"mine"}',
    'tsconfig.json': '{}',
    '.flowforgerc.yaml': 'name: mine',
    'plugins/hello/index.ts': '// mine',
  };
  const cwd = project(files);
  const { status, stdout } = await runInProcess(['init'], { cwd });

  expect(status).toBe(0);
  for (const [name, text] of Object.entries(files)) expect(read(cwd, name)).toBe(text);
  expect(existsSync(join(cwd, 'flowforge.config.ts'))).toBe(false);
  expect(stdout).toMatch(/npm pkg set .*"scripts.test=vitest run".*experimentalDecorators/s);
});

test.each([
  [{ app: '' }, 'a file is in the way'],
  [{ 'app/package.json': '{' }, 'package.json is not a JSON object'],
  [{ 'app/package.json': Buffer.from('{"author":"Zoë"}', 'latin1') }, 'package.json is not UTF-8'],
])('with %j it exits 2', async (files, message) => {
  const cwd = project(files);

  expect(await runInProcess(['init', 'app'], { cwd })).toMatchObject({
    status: 2,
    stderr: expect.stringContaining(message),
  });
  expect(existsSync(join(cwd, 'app/plugins'))).toBe(false);
});
