// Runs simple TypeScript plugins without Node's module hooks, for a faster start.
// Before Node 24, module hooks need a thread, which adds about a fifth to the time and memory of a start. TypeScript
// that imports only other TypeScript, the host and Node can do without: once its imports are written as URLs,
// Node takes its code as `require` takes an ES module's, and keeps it under the file's own URL.
import { existsSync } from 'node:fs';
import { isBuiltin, Module } from 'node:module';
import { fileURLToPath, pathToFileURL } from 'node:url';
import { compile, readSource } from './compile.js';
import { importOf, type Note } from './module-hooks.js';
import { isFromHost, isTypeScript, isUserFile, placedAtImport, redirect } from './specifiers.js';

// These match the compiler's output, which has one import a line.
/** The comments and imports that a module starts with. None of it can lie inside a string. */
const HEAD = /^(?:\s+|\/\/.*|\/\*[\s\S]*?\*\/|(?:import|export [{*]).*";(?=\n))*/;
const IMPORT = /\b(from|import) "([^"\\\n]*)";/g;
const MAY_IMPORT = /\bfrom ".*"(?:;| with)|\bimport(?: "|\(|\.meta(?!\.(?:url|dirname|filename)\b))/;

interface Linked {
  readonly code: string;
  /** What each import as it was written has become. */
  readonly targets: ReadonlyMap<string, string>;
}

/** The URLs of the modules that `run` has already given to Node. */
const started = new Set<string>();

/** Runs a file so that a later `import` finds it in Node's cache. Returns false if it needs the hooks after all. */
export async function runDirectly(file: string, note: Note): Promise<boolean> {
  const graph = new Graph(note);
  if (!graph.add(pathToFileURL(file).href, [])) return false;
  for (const url of graph.hostModules) await import(url);
  try {
    for (const [url, linked] of graph.modules) run(url, linked);
    return true;
  } catch (error) {
    // A top-level `await`. That module has not run yet, and those that have will not run again.
    if ((error as NodeJS.ErrnoException | undefined)?.code === 'ERR_REQUIRE_ASYNC_MODULE') return false;
    throw error;
  }
}

function run(url: string, { code, targets }: Linked): void {
  started.add(url);
  const file = fileURLToPath(url);
  try {
    // What `require` calls with a file's text, and what the compilers that hook into `require` rely on.
    Reflect.get(Module.prototype, '_compile').call(new Module(file), code, file, 'module');
  } catch (error) {
    if (!(error instanceof SyntaxError)) throw error;
    // For a missing export, Node gives no line, and names the module as it was rewritten.
    const [specifier, target] = [...targets].find(([, to]) => error.message.includes(`module '${to}'`)) ?? [];
    if (!specifier || !target) throw error;
    error.message = error.message.replace(target, () => specifier);
    throw placedAtImport(error, file, specifier);
  }
}

/** A file and all that it imports. */
class Graph {
  /** By URL, each after those that it imports. */
  readonly modules = new Map<string, Linked>();
  readonly hostModules = new Set<string>();

  constructor(private readonly note: Note) {}

  /** Gives the URL by which Node knows the module, or nothing if it needs the hooks. */
  add(written: string, importers: readonly string[]): string | undefined {
    if (!isTypeScript(written) || /[?#]/.test(written) || !existsSync(new URL(written))) return undefined;
    const url = import.meta.resolve(written);
    if (!isUserFile(url) || !isTypeScript(url) || importers.includes(url)) return undefined;
    const file = fileURLToPath(url);
    this.note(importOf(file, importers[0]));
    if (this.modules.has(url) || started.has(url)) return url;
    const code = compile(file, readSource(file));
    const [head = ''] = HEAD.exec(code) ?? [];
    const body = code.slice(head.length);
    if (MAY_IMPORT.test(body) || MAY_IMPORT.test(head.replace(IMPORT, ''))) return undefined;

    const targets = new Map<string, string>();
    for (const [, , specifier = ''] of head.matchAll(IMPORT)) {
      const target = this.follow(specifier, [url, ...importers]);
      if (!target) return undefined;
      targets.set(specifier, target);
    }
    const linked = head.replace(IMPORT, (_, word, specifier) => `${word} "${targets.get(specifier)}";`);
    this.modules.set(url, { code: linked + body, targets });
    return url;
  }

  private follow(specifier: string, importers: readonly string[]): string | undefined {
    if (isBuiltin(specifier)) return specifier;
    if (specifier.startsWith('.')) return this.add(redirect(specifier, importers[0]).specifier, importers);
    // A package may import the host or TypeScript in turn.
    if (!isFromHost(specifier)) return undefined;
    const url = import.meta.resolve(specifier);
    this.hostModules.add(url);
    return url;
  }
}
