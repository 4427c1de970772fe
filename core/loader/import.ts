// Imports the user's files and packages, again after a reload if they have changed, and explains a failed import.
import { existsSync, realpathSync } from 'node:fs';
import nodeModule, { createRequire } from 'node:module';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { MessageChannel, type MessagePort, receiveMessageOnPort } from 'node:worker_threads';
import { locate, placed } from '../diagnostics/location.js';
import { isObject, type JsonObject } from '../model/json.js';
import { within } from '../time/deadline.js';
import { compile, readSource } from './compile.js';
import { runDirectly } from './direct.js';
import { type Import, ModuleGraph } from './module-graph.js';
import { hooksInThisThread } from './module-hooks.js';
import { notePackage } from './packages.js';

const [MAJOR = 0, MINOR = 0] = process.versions.node.split('.').map(Number);
// Node has had in-thread hooks since 22.15, but they used to break the loading of CommonJS.
const HAS_HOOKS_IN_THREAD = MAJOR > 24 || (MAJOR === 24 && MINOR >= 12);

// By major version, the minor from which `require` of an ES module is sound. In 22.12, one that threw ended the process.
const REQUIRES_MODULES_FROM: Readonly<Record<number, number>> = { 20: 20, 22: 18, 24: 4 };

let isRegistered = false;
let mayRunDirectly = false;
let hooksThread: MessagePort | undefined;
let generation = 0;
/** The user's files, once for each time that one was imported. */
let imported: string[] = [];
const graph = new ModuleGraph();

/** Lets this process import TypeScript, and points every `flowforge-mcp` import at this copy. */
export function registerHooks(): void {
  if (isRegistered) return;
  isRegistered = true;
  process.setSourceMapsEnabled(true);
  if (HAS_HOOKS_IN_THREAD) {
    // Node 20's types do not know it.
    Reflect.get(
      nodeModule,
      'registerHooks',
    )(hooksInThisThread({ note: noteModule, versionOf: (file) => graph.versions.get(file) }));
    return;
  }
  const { port1, port2 } = new MessageChannel();
  hooksThread = port1;
  port1.postMessage(graph.versions);
  nodeModule.register('#hooks', import.meta.url, { data: port2, transferList: [port2] });
}

/** Starts the hooks' thread only once a file needs it. Not for a process with another loader, such as a test runner. */
export function avoidHooksThread(): void {
  const isSound = MINOR >= (REQUIRES_MODULES_FROM[MAJOR] ?? Infinity);
  mayRunDirectly =
    isSound && !HAS_HOOKS_IN_THREAD && Reflect.get(process.features, 'require_module') === true;
}

/** From now on, those of the user's files that may have changed are read afresh. */
export function beginGeneration(): void {
  allImported();
  graph.renew(++generation);
  hooksThread?.postMessage(graph.versions);
  imported = [];
  // CommonJS has a cache of its own, which ignores the generation.
  const { cache } = createRequire(import.meta.url);
  for (const file of Object.keys(cache)) if (!file.includes('node_modules')) delete cache[file];
}

/** Adds a file to those that `--watch` follows. Call it for a file that is read as data, too. */
export function noteImport(file: string): void {
  if (!notePackage(file)) imported.push(file);
}

/** Notes the `.env` file in force, whether or not it exists. */
export function noteEnvFile(file: string): void {
  noteImport(file);
  graph.noteEnvFile(file);
}

function noteModule(one: Import): void {
  noteImport(one.file);
  if (!one.file.includes('node_modules')) graph.add(one);
}

/** The user's files that this generation has imported, except those that only an unchanged module imports. */
export function importedFiles(): string[] {
  const required = Object.keys(createRequire(import.meta.url).cache);
  return [...required.filter((file) => !file.includes('node_modules')), ...allImported()];
}

function allImported(): readonly string[] {
  for (;;) {
    const received = hooksThread && receiveMessageOnPort(hooksThread);
    if (!received) return imported;
    noteModule(received.message);
  }
}

/** Where `import name` would lead from a file in this folder. */
export function resolveFrom(folder: string, name: string): string {
  registerHooks();
  const from = pathToFileURL(join(folder, 'importer.js')).href;
  return import.meta.resolve(`flowforge-resolve:?${new URLSearchParams({ name, from })}`);
}

export function importConfigFile(file: string, timeoutMs: number): Promise<JsonObject> {
  graph.noteConfig(realpathSync(file));
  return importFile(file, timeoutMs);
}

export function importFile(file: string, timeoutMs: number): Promise<JsonObject> {
  const query = generation > 0 && !file.includes('node_modules') ? `?generation=${generation}` : '';
  const before = allImported().length;
  const load = () => importModule(pathToFileURL(file).href + query, timeoutMs);
  return (
    prepare(file)
      .then(load)
      // Record the packages' versions now: by the next reload they may have been upgraded.
      .finally(allImported)
      .catch((error) => {
        if (existsSync(file)) graph.noteFailure(realpathSync(file));
        if (!(error instanceof SyntaxError) || locate(error)) throw error;
        const scripts = [file, ...allImported().slice(before)].filter((path) => /\.m?[jt]s$/.test(path));
        for (const script of new Set(scripts)) throwIfCause(error, script);
        throw error;
      })
  );
}

async function prepare(file: string): Promise<void> {
  process.setSourceMapsEnabled(true);
  const isDirect = mayRunDirectly && !isRegistered && generation === 0;
  if (!isDirect || !(await runDirectly(file, noteModule).catch(explainImportError))) registerHooks();
}

/** Node does not say where an ES module's syntax is wrong. The compiler does, but it reads no regular expression. */
function throwIfCause(error: SyntaxError, file: string): void {
  const source = readSource(file);
  const regex = /^Invalid regular expression: (\/.*\/)\w*: /.exec(error.message)?.[1];
  if (!regex) compile(file, source);
  const line = regex ? source.split('\n').findIndex((text) => text.includes(regex)) + 1 : 0;
  if (line > 0) throw placed(error, file, line);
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
  [/which its tsconfig maps to/, 'Correct the import or `paths`; if it is a package, install it.'],
  [/Cannot find package/, 'Install it with npm.'],
  [/Cannot find module/, 'Correct the import, or build the package.'],
];

function explainImportError(error: unknown): never {
  const fix = error instanceof Error && ADVICE.find(([cause]) => cause.test(error.message))?.[1];
  if (!fix) throw error;
  const message = `${error.message.replace(/\?generation=\d+/g, '')}. ${fix}`;
  throw Object.assign(new Error(message), { stack: error.stack });
}
