import { createRequire } from 'node:module';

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
