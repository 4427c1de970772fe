// Compiles a plugin's TypeScript with oxc, which emits legacy decorators and their type metadata.
import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { basename } from 'node:path';
import { VERSION } from '../config/version.js';
import { placed } from '../diagnostics/location.js';
import { EncodingError, readTextFile } from '../model/files.js';
import { type CacheSlot, cacheSlot } from './compile-cache.js';

// These match oxc's output, which has one import a line.
const IMPORT = /^import (?:([^\s,{*]+),? )?(?:\{ (.*) \} )?(from ".*";)$/gm;
const TYPE_IN_METADATA = /typeof ([^\s.]+) === "undefined"/g;

const require = createRequire(import.meta.url);
/** Part of the cache key: this module's own text and oxc's version, as a change to either may change the output. */
let compiler: string | undefined;

/** A module's text. Node would garble one that is not UTF-8. */
export function readSource(file: string): string {
  try {
    return readTextFile(file);
  } catch (error) {
    throw error instanceof EncodingError ? placed(new SyntaxError(`It ${error.message}`), file, 1) : error;
  }
}

/** TypeScript, or JavaScript with decorators, as an ES module with a source map. */
export function compile(file: string, source: string): string {
  const slot = slotFor(file, source);
  return slot.code ?? slot.fill(compileWith(require('oxc-transform'), file, source));
}

/** For the thread of the module hooks, where Node 22 cannot `require` an ES module such as oxc. */
export async function compileAsync(file: string, source: string): Promise<string> {
  const slot = slotFor(file, source);
  return slot.code ?? slot.fill(compileWith(await import('oxc-transform'), file, source));
}

function slotFor(file: string, source: string): CacheSlot {
  compiler ??= readFileSync(new URL(import.meta.url), 'utf8') + require('oxc-transform/package.json').version;
  // The version is that of the running host, whose files may have been upgraded since it started.
  return cacheSlot(file, [VERSION, compiler, source]);
}

function compileWith(
  { transformSync }: typeof import('oxc-transform'),
  file: string,
  source: string,
): string {
  const transform = (emitDecoratorMetadata: boolean) =>
    transformSync(file, source, {
      lang: 'ts',
      sourceType: 'module',
      sourcemap: emitDecoratorMetadata,
      target: 'node20',
      decorator: { legacy: true, emitDecoratorMetadata },
    });
  const { code, map, errors } = transform(true);
  const error = errors.find(({ severity }) => severity === 'Error');
  if (error) {
    const before = Buffer.from(source).subarray(0, error.labels[0]?.start ?? 0);
    throw placed(new SyntaxError(error.message), file, before.toString().split('\n').length);
  }
  const linked = mayImportTypes(code) ? loosenTypeImports(code, importedNames(transform(false).code)) : code;
  // Relative to the module, and a URL: a file name may hold `#` or `%`.
  const sources = [encodeURIComponent(basename(file))];
  const inline = Buffer.from(JSON.stringify({ ...map, sources, sourcesContent: undefined })).toString(
    'base64',
  );
  return `${linked}\n//# sourceMappingURL=data:application/json;base64,${inline}`;
}

function mayImportTypes(code: string): boolean {
  const imported = importedNames(code);
  const inMetadata = new Set(Array.from(code.matchAll(TYPE_IN_METADATA), ([, name = '']) => name));
  const injected = new Set(Array.from(code.matchAll(/\binject\(([\w$]+)\)/g), ([, name]) => name));
  return [...inMetadata].some((name) => name !== 'z' && imported.has(name) && !injected.has(name));
}

/**
 * Type metadata keeps the import of a name that may be a class or only an interface. Read from the module's
 * namespace, an interface is `undefined` instead of a link error. Every line keeps its number.
 */
function loosenTypeImports(code: string, values: ReadonlySet<string>): string {
  let count = 0;
  return code.replace(IMPORT, (line, main: string | undefined, named: string | undefined, from: string) => {
    const bindings = bindingsOf(main, named);
    const types = bindings.filter(({ local }) => !values.has(local));
    if (types.length === 0 || from.includes('@oxc-project/runtime/')) return line;
    const kept = bindings.filter(({ local }) => values.has(local)).map((b) => `${b.exported} as ${b.local}`);
    const read = types.map(({ exported, local }) => `${exported}: ${local}`);
    const namespace = `_typesOfImport${count++}`;
    return `import { ${kept} } ${from} import * as ${namespace} ${from} const { ${read} } = ${namespace};`;
  });
}

function importedNames(code: string): Set<string> {
  const bindings = [...code.matchAll(IMPORT)].flatMap(([, main, named]) => bindingsOf(main, named));
  return new Set(bindings.map(({ local }) => local));
}

function bindingsOf(main?: string, named?: string): { exported: string; local: string }[] {
  return [...(main ? [`default as ${main}`] : []), ...(named?.split(', ') ?? [])].map((specifier) => {
    const [exported = '', local = exported] = specifier.split(' as ');
    return { exported, local };
  });
}
