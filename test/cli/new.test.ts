import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { connectSecond } from '../support/clients.js';
import { project, run } from '../support/process.js';
import { runInProcess } from './in-process.js';

const withPlugins = (plugins: string[], files = {}) =>
  project({ 'package.json': JSON.stringify({ flowforge: { plugins } }), ...files });

test('plugins pass check --strict together, even with a verb for a name', async () => {
  const cwd = withPlugins(['./plugins/*']);
  const names = ['a', 'weather', 'weather-eu', 'archive', 'todo-list', 'x'.repeat(40)];
  await Promise.all(names.map((name) => runInProcess(['new', name], { cwd })));

  expect(await run(['check', '--strict'], { cwd })).toMatchObject({
    status: 0,
    stdout: expect.stringContaining('No problems in 6 tools.'),
  });
});

test('it writes beside the config, and says so if the config would not serve it', async () => {
  const cwd = withPlugins([], { 'docs/a.md': '' });
  const { stdout } = await runInProcess(['new', 'weather'], { cwd: join(cwd, 'docs') });

  expect(existsSync(join(cwd, 'plugins/weather/index.ts'))).toBe(true);
  expect(stdout).toContain("add './plugins/weather' to the plugins");
});

test.each([
  ['vitest run', 'npm test'],
  ['echo "Error: no test specified" && exit 1', 'npx vitest run'],
  [undefined, 'npx vitest run'],
])('with the test script %j, the next step is %s', async (script, command) => {
  const cwd = project({ 'package.json': JSON.stringify({ scripts: { test: script }, flowforge: {} }) });
  expect((await runInProcess(['new', 'weather'], { cwd })).stdout).toContain(`Next:\n  ${command}\n`);
});

test('without a config it points to init', async () => {
  expect((await runInProcess(['new', 'weather'], { cwd: project() })).stdout).toContain('flowforge-mcp init');
});

test('--package makes a package whose peer npm does not fetch', async () => {
  const cwd = project();
  await runInProcess(['new', 'flowforge-plugin-weather', '--package'], { cwd });
  const folder = join(cwd, 'flowforge-plugin-weather');

  expect(JSON.parse(readFileSync(join(folder, 'package.json'), 'utf8'))).toMatchObject({
    name: 'flowforge-plugin-weather',
    peerDependencies: { 'flowforge-mcp': expect.stringMatching(/^\^\d/) },
    peerDependenciesMeta: { 'flowforge-mcp': { optional: true } },
    devDependencies: { 'flowforge-mcp': expect.stringMatching(/^file:/) },
  });
  expect((await run(['check', '--strict'], { cwd: folder })).stdout).toContain('No problems in 1 tool.');
});

test.each([
  ['../out', 'cannot name a plugin'],
  ['My Plugin', 'cannot name a plugin'],
  ['test', 'reserved'],
  ['taken', 'plugins/taken.ts already exists'],
])('new %s exits 2 and writes nothing', async (name, message) => {
  const cwd = withPlugins([], { 'plugins/taken.ts': '' });

  expect(await runInProcess(['new', name], { cwd })).toMatchObject({
    status: 2,
    stderr: expect.stringContaining(message),
  });
  expect(readdirSync(cwd, { recursive: true }).sort()).toEqual([
    'package.json',
    'plugins',
    'plugins/taken.ts',
  ]);
});

test.each([
  [[], '.'],
  [['--package'], 'flowforge-plugin-weather'],
])('--app %j gives the tool a page that is served', async (flags, folder) => {
  const cwd = project({ 'flowforge.config.json': '{ "plugins": ["./plugins/*"] }' });
  await runInProcess(['new', 'weather', '--app', ...flags], { cwd });
  const config = join(cwd, folder, `flowforge.config.${flags.length > 0 ? 'ts' : 'json'}`);
  const client = await connectSecond(['serve', '--config', config]);

  const { contents } = await client.readResource({ uri: 'ui://weather/weather_get_greeting' });
  expect(contents).toMatchObject([{ text: expect.stringContaining('ui/initialize') }]);
  expect((await runInProcess(['check', '--strict', '--config', config])).status).toBe(0);
});

test('--package reads no config, and neither form speaks of a store', async () => {
  const broken = project({ 'flowforge.config.yaml': 'plugins: [' });
  const quiet = { status: 0, stderr: '' };
  expect(await runInProcess(['new', 'weather', '--package'], { cwd: broken })).toMatchObject(quiet);
  expect(await runInProcess(['new', 'weather'], { cwd: broken })).toMatchObject({ status: 2 });
  expect(await runInProcess(['new', 'weather'], { cwd: project() })).toMatchObject(quiet);
});
