import { spawnSync } from 'node:child_process';
import { existsSync, readdirSync, readFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { typeErrors } from './support/compile.js';
import { deadLinks } from './support/links.js';
import { project, ROOT } from './support/process.js';

const pages = [
  'README.md',
  'CHANGELOG.md',
  'CONTRIBUTING.md',
  'examples/company/README.md',
  ...readdirSync(join(ROOT, 'docs')).map((name) => `docs/${name}`),
]
  .filter((name) => name.endsWith('.md'))
  .map((name) => ({ name, text: readFileSync(join(ROOT, name), 'utf8') }));

test('every TypeScript snippet compiles', () => {
  // A snippet whose first line is `// path/name.ts` gets that name, so that others on its page can import it.
  const snippets = pages.flatMap(({ name, text }) =>
    [...text.matchAll(/^```ts\n(.*?)^```/gms)].map(([, code = ''], index) => [
      `${name}/${/^\/\/ (\S+\.ts)\n/.exec(code)?.[1] ?? `snippet-${index + 1}.ts`}`,
      code,
    ]),
  );
  const folder = project({ 'package.json': '{"type":"module"}', ...Object.fromEntries(snippets) });
  symlinkSync(join(ROOT, 'node_modules'), join(folder, 'node_modules'));
  expect(snippets.length).toBeGreaterThan(10);
  expect(typeErrors(snippets.map(([name]) => join(folder, name)))).toEqual([]);
}, 180_000);

test.each(pages)('the links in $name lead somewhere', ({ name }) => {
  expect(deadLinks(join(ROOT, name))).toEqual([]);
});

test('each promise in security.md names a test that exists', () => {
  const [, promised = ''] = readFileSync(join(ROOT, 'docs/security.md'), 'utf8').split(
    /^## (?:Not p|P)romised$/m,
  );
  const rows = promised.split('\n').filter((line) => /^\| (?!Promise \|)/.test(line));
  const testsOf = (row: string) =>
    row
      .split('|')
      .at(-2)
      ?.match(/[\w/-]+\.test\.ts/g) ?? ['(none)'];

  expect(rows.length).toBeGreaterThan(20);
  expect(rows.flatMap(testsOf).filter((file) => !existsSync(join(ROOT, 'test', file)))).toEqual([]);
});

test('the example in extending.md passes its own test', () => {
  const blocks = readFileSync(join(ROOT, 'docs/extending.md'), 'utf8').matchAll(
    /^```ts\n\/\/ (\S+)\n(.*?)^```/gms,
  );
  const alias = [
    { find: 'flowforge-mcp/testing', replacement: join(ROOT, 'dist/core/testing/index.js') },
    { find: 'flowforge-mcp', replacement: join(ROOT, 'dist/core/index.js') },
  ];
  const config = {
    resolve: { alias },
    oxc: { decorator: { legacy: true } },
    test: { server: { deps: { external: ['/dist/'] } } },
  };
  const cwd = project({
    ...Object.fromEntries([...blocks].map(([, name, code]) => [name, code])),
    'vitest.config.mjs': `export default ${JSON.stringify(config)};`,
  });
  symlinkSync(join(ROOT, 'node_modules'), join(cwd, 'node_modules'));
  const { stdout } = spawnSync(process.execPath, ['node_modules/vitest/vitest.mjs', 'run', '--no-color'], {
    cwd,
    encoding: 'utf8',
  });
  expect(stdout).toMatch(/Tests +1 passed \(1\)/);
});
