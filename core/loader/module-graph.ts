// Decides which of the user's modules a reload imports again. Node never frees an ES module, so it is only those
// that could now give a different result.
import { compile, readSource } from './compile.js';
import { fingerprintOf } from './packages.js';

// These match the compiler's output, in which only what is nested is indented.
const READS_WHILE_LOADING =
  /^(?!import\b|\/[/*])(?=\S)(?:(?!=>|\bfunction\b).)*(?:\wSync\(|\bawait\b)|\bcreateRequire\(|\brequire\("\./m;
const READS_VARIABLES = /\bprocess\.env\b|\bfrom "(?:node:)?process"/;
/** The old services are disposed of after the new ones have started, so the two must not share what that closes. */
const DISPOSES_OF_SHARED = /\bdispose\b(?![^}]*\bthis\.)/;
const DEFINES_PLUGIN = /\b(?:define(?:Plugin|Tool|Prompt|Resource)|Tool|Prompt|Resource|Service)\(/;

/** One import of a file. `fingerprint` is taken just before it. */
export interface Import {
  readonly file: string;
  readonly importer?: string;
  readonly fingerprint: string;
}

interface Module {
  readonly fingerprint: string;
  readonly imports: Set<string>;
}

/** The user's modules that are in use, and which imports which. */
export class ModuleGraph {
  /** By file, the generation that its URL names. A file that has none is imported under its plain URL. */
  readonly versions = new Map<string, number>();
  private readonly modules = new Map<string, Module>();
  private readonly configs = new Set<string>();
  private readonly failed = new Set<string>();
  /** The fingerprint of each `.env` file, as this generation first read it. */
  private readonly envFiles = new Map<string, string>();

  add({ file, importer = '', fingerprint }: Import): void {
    if (!this.modules.has(file)) this.modules.set(file, { fingerprint, imports: new Set() });
    this.modules.get(importer)?.imports.add(file);
  }

  /** A config in code may fetch its keys from anywhere, so it and its helpers run at every reload. */
  noteConfig(file: string): void {
    this.configs.add(file);
  }

  /** A module may have read a variable as it loaded, so those that read any run again if this file changes. */
  noteEnvFile(file: string): void {
    if (!this.envFiles.has(file)) this.envFiles.set(file, fingerprintOf([file]));
  }

  /** Node caches a failed import too, so the file needs a new URL to be tried again. */
  noteFailure(file: string): void {
    this.failed.add(file);
  }

  /** Gives a new version to each module that must run again, and to all that import it. */
  renew(generation: number): void {
    const code = new Map([...this.modules.keys()].map((file) => [file, codeOf(file)]));
    const whose = (pattern: RegExp) => [...code].flatMap(([file, text]) => (pattern.test(text) ? file : []));
    const hasNewVariables = [...this.envFiles].some(([file, before]) => fingerprintOf([file]) !== before);
    const stale = new Set([
      ...[...this.modules].flatMap(([file, { fingerprint }]) =>
        fingerprintOf([file]) === fingerprint ? [] : file,
      ),
      ...whose(READS_WHILE_LOADING),
      ...(hasNewVariables ? whose(READS_VARIABLES) : []),
      ...this.withImports([...this.failed, ...whose(DISPOSES_OF_SHARED)]),
      ...this.withImports(this.configs, (file) => !DEFINES_PLUGIN.test(code.get(file) ?? '')),
    ]);
    for (const file of stale) {
      this.versions.set(file, generation);
      for (const [importer, { imports }] of this.modules) if (imports.has(file)) stale.add(importer);
    }
    for (const file of stale) this.modules.delete(file);
    this.failed.clear();
    this.configs.clear();
    this.envFiles.clear();
  }

  private withImports(files: Iterable<string>, follows = (_: string) => true): Set<string> {
    const found = new Set(files);
    for (const file of found)
      for (const next of this.modules.get(file)?.imports ?? []) if (follows(next)) found.add(next);
    return found;
  }
}

function codeOf(file: string): string {
  try {
    return /\.[mc]?[jt]s$/.test(file) ? compile(file, readSource(file)) : '';
  } catch {
    // It has changed or gone, or has failed to load, so it is stale anyway.
    return '';
  }
}
