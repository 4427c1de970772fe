// Caches compiled TypeScript, and the rules' verdicts, on disk between runs.
import { createHash, randomUUID } from 'node:crypto';
import { mkdirSync, readdirSync, readFileSync, renameSync, rmSync, statSync, writeFileSync } from 'node:fs';
import nodeModule from 'node:module';
import { homedir } from 'node:os';
import { isAbsolute, join } from 'node:path';

const KEEP_MS = 30 * 24 * 60 * 60_000;
const HASH_LENGTH = 64;

const pruned = new Set<string>();

export interface CacheSlot {
  /** `undefined` if it is missing, stale or damaged. */
  readonly code?: string;
  /** Stores the code, and gives it back. */
  fill(code: string): string;
}

/**
 * The place in the user's cache folder for a file's compiled code, or another `kind` of result. `inputs` is all that it depends on:
 * what is stored starts with a hash of those and of the code itself.
 */
export function cacheSlot(file: string, inputs: readonly string[], kind = 'typescript'): CacheSlot {
  const name = hash([file]);
  const stored = attempt(() => readFileSync(join(cacheFolder(kind), name), 'utf8')) ?? '';
  const storedCode = stored.slice(HASH_LENGTH);
  return {
    code: stored.startsWith(hash([...inputs, storedCode])) ? storedCode : undefined,
    fill(code) {
      attempt(() => write(cacheFolder(kind), name, hash([...inputs, code]) + code));
      return code;
    },
  };
}

/** Turns on V8's bytecode cache for later imports. Node has one since 22.8, and validates it itself. */
export function keepBytecode(): void {
  attempt(() => Reflect.get(nodeModule, 'enableCompileCache')?.(cacheFolder('bytecode')));
}

function write(folder: string, name: string, text: string): void {
  // A config in TypeScript may hold a secret.
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  const temporary = join(folder, randomUUID());
  writeFileSync(temporary, text, { mode: 0o600 });
  renameSync(temporary, join(folder, name));
  if (pruned.has(folder)) return;
  pruned.add(folder);
  for (const path of readdirSync(folder).map((entry) => join(folder, entry))) {
    if (Date.now() - statSync(path).mtimeMs > KEEP_MS) rmSync(path);
  }
}

// Not env-paths: loading it would take much of the time that the cache saves.
function cacheFolder(kind: string): string {
  const { XDG_CACHE_HOME, LOCALAPPDATA } = process.env;
  const usual = () => join(homedir(), process.platform === 'darwin' ? 'Library/Caches' : '.cache');
  const folder = join(XDG_CACHE_HOME || LOCALAPPDATA || usual(), 'flowforge-mcp', kind);
  if (!isAbsolute(folder)) throw new Error('The cache must not end up in the working folder.');
  return folder;
}

function hash(parts: readonly string[]): string {
  return parts.reduce((sum, part) => sum.update(part).update('\0'), createHash('sha256')).digest('hex');
}

/** The host works without its cache, whatever is wrong with the folder. */
function attempt<T>(action: () => T): T | undefined {
  try {
    return action();
  } catch {
    return undefined;
  }
}
