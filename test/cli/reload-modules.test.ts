import { expect, test } from 'vitest';
import { modern, textOf } from '../support/clients.js';
import { project, serveHttp, writeFiles } from '../support/process.js';
import { DESCRIPTION } from '../support/shop.js';

/** A plugin whose tool gives `said`, and which logs each time that its module runs. */
const plugin = (name: string, said: string, head = '', more = '') => `${head}
  import { definePlugin, defineTool } from 'flowforge-mcp';
  console.error('loaded ${name}');
  const tool = defineTool({ name: '${name}', description: '${DESCRIPTION}', run: () => ${said} });
  export default definePlugin({ name: '${name}', tools: [tool], ${more} });`;
const configOf = (...names: string[]) => ({
  'flowforge.config.json': JSON.stringify({
    preset: 'essential',
    plugins: names.map((name) => `./${name}.ts`),
  }),
});

async function start(files: Record<string, string>) {
  const cwd = project(files);
  const host = await serveHttp([], { cwd });
  const count = (text: string) => host.stderr.split(text).length - 1;
  return {
    count,
    say: async (name: string) => textOf((await modern(host.url).ask('tools/call', { name })).result),
    async reload(changes: Record<string, string> = {}) {
      const before = count('reloaded');
      writeFiles(cwd, changes);
      host.child.kill('SIGHUP');
      await expect.poll(() => count('reloaded'), { timeout: 25_000 }).toBe(before + 1);
    },
  };
}

test.each([
  ['JSON', configOf('one', 'two')],
  [
    'code',
    {
      'flowforge.config.ts': `import one from './one.ts';
        export default { preset: 'essential', plugins: [one, './two.ts'] };`,
    },
  ],
])(
  'with a config in %s, a reload runs only the changed modules and those that import them',
  async (_, config) => {
    const host = await start({
      ...config,
      'word.ts': `export const word = 'old';`,
      'one.ts': plugin('one', "'one'"),
      'two.ts': plugin('two', 'word', `import { word } from './word.ts';`),
    });
    await host.reload();
    await host.reload({ 'word.ts': `export const word = 'newer';` });
    await host.reload();
    expect([await host.say('two'), host.count('loaded one'), host.count('loaded two')]).toEqual([
      'newer',
      1,
      2,
    ]);
  },
);

test('a module runs again if it reads a file as it loads, has failed, or helps the config', async () => {
  const fs = `import { readFileSync } from 'node:fs';`;
  const load = `${fs} function load(file) {\n return readFileSync(file, 'utf8');\n}`;
  const host = await start({
    'flowforge.config.ts': `import { names } from './names.ts';
      export default { preset: 'essential', plugins: names.map((name) => './' + name + '.ts') };`,
    'names.ts': `${load} export const names = load('names').split(' ');`,
    'reader.ts': plugin('reader', 'word', `${fs} const word = readFileSync('word', 'utf8');`),
    'late.ts': plugin('late', 'word', `${load} const word = load('late');`),
    names: 'reader',
    word: 'old',
  });
  await host.reload({ word: 'new', names: 'reader late' });
  expect(host.count('not reloaded')).toBe(1);
  await host.reload({ late: 'here' });
  expect([await host.say('reader'), await host.say('late')]).toEqual(['new', 'here']);
});

test('a reload does not close what a module holds under the new plugin', async () => {
  const pool = `class Pool { isOpen = true; dispose() { this.isOpen = false; console.error('closed'); } }
    export const pool = new Pool();`;
  const host = await start({
    ...configOf('value', 'closer'),
    'pool.ts': pool,
    'other.ts': pool,
    'value.ts': plugin(
      'value',
      'String(pool.isOpen)',
      `import { pool } from './pool.ts';`,
      `providers: [{ token: 'pool', useValue: pool }]`,
    ),
    'closer.ts': plugin(
      'closer',
      'String(pool.isOpen)',
      `import { pool } from './other.ts';`,
      `providers: [{ token: 'db', useFactory: () => ({ dispose: () => pool.dispose() }) }]`,
    ),
  });
  await host.reload();
  await expect.poll(() => host.count('closed')).toBe(1);
  expect([await host.say('value'), await host.say('closer')]).toEqual(['true', 'true']);
});
