import { readdirSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { afterAll, expect, onTestFinished, test } from 'vitest';
import { createPostgres } from '../examples/postgres.js';
import { BIN, project, ROOT } from '../support/process.js';
import { emptyFolder, packHost, sh } from './install.js';

const PNPM = 'npx --yes pnpm@10';
const CALL = 'call hello_get_greeting name=World';
const INSTALLED = 'node_modules/flowforge-mcp/dist/core/cli/main.js';
const VISITS = /```ts\n(.*?)```/s.exec(readFileSync(join(ROOT, 'docs/store.md'), 'utf8'))?.[1] ?? '';
const MOST_MEGABYTES = 85;

const home = emptyFolder();
const tarball = await packHost(home);
// This installs the committed HEAD, not the working tree.
const head = (await sh('git rev-parse HEAD', ROOT)).trim();
const git = `git+${pathToFileURL(ROOT).href.replace(/\/$/, '')}#${head}`;
// pnpm builds a git dependency only at a commit that is allowed.
const allowBuild = `echo 'onlyBuiltDependencies: ["flowforge-mcp@${git}"]' > pnpm-workspace.yaml`;
afterAll(() => rmSync(home, { recursive: true, force: true }));

const specIn = (folder: string) =>
  JSON.parse(readFileSync(join(folder, 'package.json'), 'utf8')).dependencies['flowforge-mcp'];

test.each([
  ['npm', 'a tarball', `npm install "${tarball}"`],
  ['npm', 'git', `npm install "${git}"`],
  ['pnpm', 'a tarball', `${PNPM} add "${tarball}"`],
  ['pnpm', 'git', `${allowBuild}\n${PNPM} add "${git}"`],
])('installed by %s from %s, it runs on Node 20 and 24', async (_, source, install) => {
  const folder = project({ 'package.json': '{}' });
  await sh(
    `${install}\nnode_modules/.bin/flowforge-mcp init\nnode_modules/.bin/flowforge-mcp init inner`,
    folder,
  );

  expect(specIn(join(folder, 'inner'))).toContain(source === 'git' ? git : tarball);
  for (const major of [20, 24]) {
    const printed = await sh(
      `npx --yes -p node@${major} -- bash -ec 'node -v; node "$@"' - ${INSTALLED} ${CALL}`,
      folder,
    );
    expect(printed).toMatch(new RegExp(`^v${major}\\..*\nHello, World!\n$`));
  }
});

test(`installed, it takes under ${MOST_MEGABYTES} MB`, async ({ annotate }) => {
  const folder = project({ 'package.json': '{}' });
  const printed = await sh(`npm install --silent "${tarball}"\ndu -sk --apparent-size node_modules`, folder);
  const megabytes = (Number.parseInt(printed, 10) * 1024) / 1e6;

  await annotate(`${megabytes.toFixed(1)} MB`);
  expect(megabytes).toBeLessThan(MOST_MEGABYTES);
});

test('installed, it stores on SQLite and PostgreSQL, on Node 20 and 24', async () => {
  const postgres = await createPostgres('select 1');
  onTestFinished(() => postgres.remove());
  await postgres.start();
  const config = { plugins: ['./visits.ts'], store: `\${STORE}`, storeKey: 'k'.repeat(32) };
  const folder = project({
    'package.json': '{}',
    'visits.ts': VISITS,
    'flowforge.config.json': JSON.stringify(config),
  });
  const calls = ['shop.db', postgres.url].flatMap((store) =>
    [20, 24].map(
      (major) => `STORE=${store} npx --yes -p node@${major} -- node ${INSTALLED} call visits_count_visit`,
    ),
  );

  expect(await sh([`npm install --silent "${tarball}"`, ...calls].join('\n'), folder)).toBe('1\n2\n1\n2\n');
});

test.each([
  ['npx', 'pnpm', `npx --yes --package "${tarball}" flowforge-mcp`, PNPM, tarball],
  ['a checkout', 'npm', `node "${BIN}"`, 'npm', ROOT.replace(/\/$/, '')],
])(
  'what it writes when run from %s installs with %s and passes untouched',
  async (_, __, cli, manager, source) => {
    const folder = project();
    await sh(`${cli} init app\n${cli} new weather --package\ncd app\n${cli} new todo-list`, folder);
    const checks = ['install', 'run check', 'run typecheck', 'test']
      .map((step) => `${manager} ${step}`)
      .join('\n');

    expect(specIn(join(folder, 'app'))).toBe(`file:${source}`);
    expect(await sh(checks, join(folder, 'app'))).toContain('2 passed');
    expect(await sh(`${checks}\n${manager} pack`, join(folder, 'flowforge-plugin-weather'))).toContain(
      '1 passed',
    );
    expect(readdirSync(join(folder, 'flowforge-plugin-weather/dist'))).toContain('index.d.ts');
  },
);
