// Matches tool names against the globs in `include` and `exclude`.
import { createRequire } from 'node:module';
import { z } from 'zod';
import { texts, toggle } from './fields.js';

export const TOOL_FILTER_KEYS = {
  include: texts.default(['*']),
  exclude: texts.default([]),
  readOnly: toggle,
};

/** Checks `{ include, exclude, readOnly }` as the config's own `tools` takes them. */
export const toolFilterSchema = z.strictObject(TOOL_FILTER_KEYS).transform(withoutNegations);

export function isGlob(pattern: string): boolean {
  return /[*?[{(!|\\]/.test(pattern);
}

/** Whether a tool's name fits any of these globs. A name is no path, so `*` also matches `/` and a leading dot. */
export function nameMatcher(globs: readonly string[]): (name: string) => boolean {
  if (globs.length === 0 || globs.includes('*')) return () => globs.length > 0;
  // Most configs have no glob, and need not load it.
  const picomatch: typeof import('picomatch') = createRequire(import.meta.url)('picomatch');
  const flat = (text: string) => text.replaceAll('/', '\u2215');
  const matches = picomatch(globs.map(flat), { dot: true });
  return (name) => matches(flat(name));
}

export function toolFilter(filter: {
  readonly include: readonly string[];
  readonly exclude: readonly string[];
}): (name: string) => boolean {
  const [included, excluded] = [nameMatcher(filter.include), nameMatcher(filter.exclude)];
  return (name) => included(name) && !excluded(name);
}

/** Moves each `!name` in `include` to `exclude`. Left in `include`, it would match every other tool. */
export function withoutNegations<T extends { include: string[]; exclude: string[] }>(filter: T): T {
  const negated = filter.include.filter((glob) => glob.startsWith('!'));
  if (negated.length === 0) return filter;
  const include = filter.include.filter((glob) => !negated.includes(glob));
  const exclude = [...filter.exclude, ...negated.map((glob) => glob.slice(1))];
  return { ...filter, include: include.length > 0 ? include : ['*'], exclude };
}

/** `{a,b}_c` as `a_c` and `b_c`, so that a typo in one does not hide behind the other. Only the first braces count. */
export function alternativesOf(glob: string): string[] {
  const [, before, inside, after] = /^([^!{:]*)\{([^{}]*,[^{}]*)\}(.*)$/.exec(glob) ?? [];
  return inside?.split(',').map((one) => `${before}${one}${after}`) ?? [glob];
}

/** Whether the glob may match a name that has this prefix, as of a server whose tools are not known yet. */
export function mayMatchPrefix(glob: string, prefix: string): boolean {
  return alternativesOf(glob).some((one) => {
    const [start = ''] = one.split(/[*?[{(!|\\@+]/, 1);
    return start.startsWith(prefix) || (start !== one && prefix.startsWith(start));
  });
}
