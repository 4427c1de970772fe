// Some decoders, such as Go's, ignore the case of keys. To them `Owner` is `owner`, which a policy would not have seen.
import type { Call } from 'flowforge-mcp';
import { parametersAt } from '../parameters.js';
import type { Path } from './syntax.js';

/** The first of these arguments that the call has in another letter case, unless the tool declares that spelling too. */
export function aliasIn({ args, listing }: Call, paths: readonly Path[]): string | undefined {
  for (const path of paths) {
    const field = path.at(-1) as string;
    const above = path.slice(0, -1);
    const parent = above.reduce((value: unknown, step) => Object(value)[step], args);
    if (typeof parent !== 'object' || parent === null || Array.isArray(parent)) continue;
    const wanted = folded(field);
    const aliases = Object.keys(parent).filter((key) => key !== field && folded(key) === wanted);
    if (aliases.length === 0) continue;
    const { names } = parametersAt(listing.inputSchema ?? {}, above);
    if (aliases.some((key) => !names.includes(key))) return path.join('.');
  }
  return undefined;
}

function folded(key: string): string {
  return key.toUpperCase().toLowerCase();
}
