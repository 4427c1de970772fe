// Chooses the `flowforge-mcp` dependency to write in a new package.json.
import { existsSync } from 'node:fs';
import { createRequire } from 'node:module';
import { dirname, resolve } from 'node:path';
import { dependencyOf, readManifest } from './manifest.js';

const RUNNING_COPY = dirname(createRequire(import.meta.url).resolve('flowforge-mcp/package.json'));

/**
 * The host is on no registry, so this is the first of: what a surrounding project depends on, what the running copy
 * was installed from (npx keeps a package.json too), and `file:` with that copy's folder.
 */
export function hostSpec(folder: string): string {
  return declaredAbove(folder) ?? declaredAbove(RUNNING_COPY) ?? `file:${RUNNING_COPY}`;
}

function declaredAbove(folder: string): string | undefined {
  const parent = dirname(folder);
  return parent === folder ? undefined : (declaredIn(parent) ?? declaredAbove(parent));
}

function declaredIn(folder: string): string | undefined {
  try {
    const spec = dependencyOf(readManifest(folder), 'flowforge-mcp');
    const path = spec?.match(/^(?:file:|link:|(?=[./]))(.*)/)?.[1];
    if (path === undefined) return spec;
    const source = resolve(folder, path);
    return existsSync(source) ? `file:${source}` : undefined;
  } catch {
    // Another folder's broken package.json is skipped.
    return undefined;
  }
}
