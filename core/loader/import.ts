import { readFileSync } from 'node:fs';
import { createRequire, register } from 'node:module';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { MessageChannel, type MessagePort, receiveMessageOnPort } from 'node:worker_threads';
import { locate } from '../diagnostics/location.js';
import { isObject, type JsonObject } from '../model/json.js';
import { within } from '../time/deadline.js';
import { compile } from './compile.js';

let imports: MessagePort | undefined;
let generation = 0;
const noted = new Set<string>();

/** Lets this process import TypeScript, and points every `flowforge-mcp` import at this copy. */
export function registerHooks(): void {
  if (imports) return;
  const { port1, port2 } = new MessageChannel();
  imports = port1;
  process.setSourceMapsEnabled(true);
  register('#hooks', import.meta.url, { data: port2, transferList: [port2] });
}

/** From now on, the user's files are read afresh. */
export function beginGeneration(): void {
  generation++;
  // CommonJS has a cache of its own, which ignores the generation.
  const { cache } = createRequire(import.meta.url);
  for (const file of Object.keys(cache)) if (!file.includes('node_modules')) delete cache[file];
}

/** Counts a file that was read as data among those imported. */
export function noteImport(file: string): void {
  noted.add(file);
}

/** The user's files imported since the last call. They are only tracked within a generation. */
export function importedFiles(): string[] {
  const files = Object.keys(createRequire(import.meta.url).cache).filter(
    (file) => !file.includes('node_modules'),
  );
  for (;;) {
    const received = imports && receiveMessageOnPort(imports);
    if (!received) return [...files, ...noted];
    files.push(received.message);
  }
}

/** Where `import name` would lead from a file in this folder. */
export function resolveFrom(folder: string, name: string): string {
  registerHooks();
  const from = pathToFileURL(join(folder, 'importer.js')).href;
  return import.meta.resolve(`flowforge-resolve:?${new URLSearchParams({ name, from })}`);
}

export function importFile(file: string, timeoutMs: number): Promise<JsonObject> {
  registerHooks();
  const query = generation > 0 && !file.includes('node_modules') ? `?generation=${generation}` : '';
  return importModule(pathToFileURL(file).href + query, timeoutMs).catch(async (error) => {
    // Node does not say where an ES module's syntax is wrong. The compiler does.
    if (error instanceof SyntaxError && !locate(error)) await compile(file, readFileSync(file, 'utf8'));
    throw error;
  });
}

export async function importModule(specifier: string, timeoutMs: number): Promise<JsonObject> {
  const module: JsonObject = await within(timeoutMs, import(specifier).catch(explainImportError), () => {
    throw new Error(
      `it was still loading after ${timeoutMs} ms. Move slow work from the top level into a service's init().`,
    );
  });
  // CommonJS compiled from an ES module has its exports one level down.
  return isObject(module.default) && module.default.__esModule ? module.default : module;
}

const ADVICE: [cause: RegExp, fix: string][] = [
  [
    /Cannot access '.*' before initialization/,
    'Its files probably import each other, or a class is used above its definition. Move what both need into a third file, or define it first.',
  ],
  [/does not provide an export named/, 'Check the name; if it is a type, import it with `import type`.'],
  [/Cannot find package/, 'Install it with npm.'],
  [/Cannot find module/, 'Correct the import, or build the package.'],
];

function explainImportError(error: unknown): never {
  const fix = error instanceof Error && ADVICE.find(([cause]) => cause.test(error.message))?.[1];
  if (!fix) throw error;
  const message = `${error.message.replace(/\?generation=\d+/g, '')}. ${fix}`;
  throw Object.assign(new Error(message), { stack: error.stack });
}
