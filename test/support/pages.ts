import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { ROOT } from './process.js';

/** Every page of the manual. */
export const pages = [
  'README.md',
  'CHANGELOG.md',
  'CONTRIBUTING.md',
  'examples/company/README.md',
  ...readdirSync(join(ROOT, 'docs')).map((name) => `docs/${name}`),
]
  .filter((name) => name.endsWith('.md'))
  .map((name) => ({ name, text: readFileSync(join(ROOT, name), 'utf8') }));

/** A page's TypeScript blocks, by file name. One whose first line is `// path/name.ts` gets that name. */
export function snippetsOf({ name, text }: (typeof pages)[number]) {
  return [...text.matchAll(/^```ts\n(.*?)^```/gms)].map(([, code = ''], index) => [
    `${name}/${/^\/\/ (\S+\.ts)\n/.exec(code)?.[1] ?? `snippet-${index + 1}.ts`}`,
    code,
  ]);
}
