// Copies into dist/ the type declarations that the package's exports lead to. The rest, which nobody can import, are most of them.
import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join, relative } from 'node:path';
import ts from 'typescript';

/** Where tsconfig.build.json has them all written. */
const ALL = 'dist/.types';

const { exports } = JSON.parse(readFileSync('package.json', 'utf8'));
const names = new Set(Object.values(exports).flatMap(({ types }) => (types ? relative('dist', types) : [])));

// The loop also visits the names that it adds.
for (const name of names) {
  const [text, file] = [readFileSync(join(ALL, name), 'utf8'), join('dist', name)];
  for (const { fileName } of ts.preProcessFile(text).importedFiles)
    if (fileName.startsWith('.')) names.add(join(dirname(name), fileName.replace(/\.js$/, '.d.ts')));
  // `npm pack` builds too, and a compiler that is reading dist/ must not find a half-written file.
  if (existsSync(file) && readFileSync(file, 'utf8') === text) continue;
  mkdirSync(dirname(file), { recursive: true });
  writeFileSync(file, text);
}
