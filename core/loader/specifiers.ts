// Rewrites import specifiers: `./a.js` to `./a.ts`, tsconfig's `paths`, and `flowforge-mcp` to the running host.
import { existsSync, readFileSync, statSync } from 'node:fs';
import { createRequire, isBuiltin } from 'node:module';
import { dirname } from 'node:path';
import { fileURLToPath, pathToFileURL } from 'node:url';
import { placed } from '../diagnostics/location.js';

// The folder above core/, in which this module lies at a depth that depends on the bundler.
const HOST = import.meta.url.replace(/core\/(loader\/)?[^/]+$/, '');
const FROM_HOST = /^(flowforge-mcp(\/|$)|@oxc-project\/runtime\/)/;

/** What Node should resolve in place of an import as it is written. */
export function redirect(specifier: string, parentURL?: string): { specifier: string; parentURL?: string } {
  if (specifier.startsWith('flowforge-resolve:')) {
    const query = new URL(specifier).searchParams;
    return redirect(String(query.get('name')), String(query.get('from')));
  }
  if (isFromHost(specifier)) return { specifier, parentURL: import.meta.url };
  if (!specifier.startsWith('.') || !parentURL || !(isUserFile(parentURL) || isTypeScript(parentURL))) {
    return { specifier, parentURL };
  }
  const url = new URL(specifier, parentURL);
  return { specifier: existing(url) ?? url.href, parentURL };
}

/** For an import that Node did not find: where tsconfig's `paths` lead, or else the error, with the import's line. */
export function aliasedOrThrow(error: unknown, specifier: string, parentURL = ''): string {
  if (!(error instanceof Error) || !isUserFile(parentURL) || !existsSync(new URL(parentURL))) throw error;
  const importer = fileURLToPath(parentURL);
  try {
    const paths = specifier.startsWith('.') || isBuiltin(specifier) ? [] : aliases(specifier, importer);
    const found = paths.map((path) => existing(pathToFileURL(path))).find(Boolean);
    if (found) return found;
    if (paths.length > 0) error.message += `, nor ${paths.join(' or ')}, which its tsconfig maps to`;
  } catch (cause) {
    error.message += `, and its tsconfig cannot be read for \`paths\` (${(cause as Error).message})`;
  }
  throw placedAtImport(error, importer, specifier);
}

/** Gives the error the line on which the file imports this. */
export function placedAtImport(error: Error, importer: string, specifier: string): Error {
  const lines = readFileSync(importer, 'utf8').split('\n');
  const index = lines.findIndex((line) => line.replaceAll('"', "'").includes(`'${specifier}'`));
  return index < 0 ? error : placed(error, importer, index + 1);
}

function aliases(specifier: string, importer: string): string[] {
  const reader: typeof import('get-tsconfig') = createRequire(import.meta.url)('get-tsconfig');
  const tsconfig = reader.getTsconfig(dirname(importer));
  return (tsconfig && reader.createPathsMatcher(tsconfig)?.(specifier)) ?? [];
}

/** TypeScript is imported as `./a.js`, `./a` or `./a.ts`. */
function existing({ href }: URL): string | undefined {
  const guesses = [
    href,
    href.replace(/\.(m?)js$/, '.$1ts'),
    ...['.ts', '.js', '/index.ts', '/index.js'].map((end) => href + end),
  ];
  return guesses.find((guess) => existsSync(new URL(guess)) && statSync(new URL(guess)).isFile());
}

export function isFromHost(specifier: string): boolean {
  return FROM_HOST.test(specifier);
}

export function isTypeScript(url: string): boolean {
  return url.startsWith('file:') && /\.m?ts$/.test(new URL(url).pathname);
}

export function isUserFile(url: string): boolean {
  return url.startsWith('file:') && !url.includes('/node_modules/') && !url.startsWith(HOST);
}
