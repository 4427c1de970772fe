// Works out the names under which a plugin's tools are listed, and matches the operator's globs against them.
import { createHash } from 'node:crypto';
import type { PluginEntry } from './plugin-entry.js';
import { isGlob, nameMatcher } from './tool-filter.js';

const LONGEST_NAME = 64;
const HASH_LENGTH = 8;
const HASHED = new RegExp(`_[\\da-f]{${HASH_LENGTH}}$`);

/** The settings of a config entry that decide what its tools and prompts are called. */
export interface Naming {
  readonly plugin: string;
  readonly prefix: string;
  readonly isForeign: boolean;
  /** The `name` of each override that has one, by the override's key. */
  readonly renames: ReadonlyMap<string, string>;
  /** The names in `tools` and `overrides` that end in a hash. */
  readonly hashes: ReadonlySet<string>;
}

/** The names by which the operator may refer to one item. The plugin's own is first. */
export type Names = readonly string[];

export function namingOf(plugin: string, settings: PluginEntry, isForeign: boolean): Naming {
  const { prefix = isForeign ? plugin : '', tools, overrides } = settings;
  const written = [...tools.include, ...tools.exclude, ...Object.keys(overrides)];
  return {
    plugin,
    isForeign,
    prefix: portable(prefix),
    renames: new Map(Object.entries(overrides).flatMap(([key, { name }]) => (name ? [[key, name]] : []))),
    hashes: new Set(written.filter((name) => HASHED.test(name))),
  };
}

/** The name that clients see, unless it is renamed, too long or taken. */
export function prefixed({ prefix, isForeign }: Naming, own: string): string {
  const name = isForeign ? portable(own) : own;
  return prefix === '' || name.startsWith(`${prefix}_`) ? name : `${prefix}_${name}`;
}

/** How the name of each of a plugin's tools begins, hashed or not, unless it is renamed. */
export function startOfNames({ prefix }: Naming): string {
  return prefix && `${prefix}_`.slice(0, LONGEST_NAME - HASH_LENGTH - 1);
}

export function mayBeHashed(name: string): boolean {
  return HASHED.test(name);
}

export function isTooLong(name: string): boolean {
  return name.length > LONGEST_NAME;
}

/** The prefixed name, cut to fit, ending in a hash. The same input always gives the same name. */
export function hashed(naming: Naming, own: string): string {
  const hash = createHash('sha256').update(`${naming.plugin}\n${own}`).digest('hex').slice(0, HASH_LENGTH);
  return `${prefixed(naming, own).slice(0, LONGEST_NAME - HASH_LENGTH - 1)}_${hash}`;
}

/** The names of a tool or prompt, or with `uri` of a resource. They do not depend on what else is served. */
export function namesOf(naming: Naming, own: string, uri?: string): Names {
  const listed = uri ?? prefixed(naming, own);
  const names = [own, listed];
  if (uri === undefined && (isTooLong(listed) || naming.hashes.size > 0)) {
    // A hash that is not in use must not match a glob such as `*2*` by chance.
    const hash = hashed(naming, own);
    if (isTooLong(listed) || naming.hashes.has(hash)) names.push(hash);
  }
  // Where two tools swap their names, each key means the tool that had the name before.
  const renamed = names.flatMap((name) => naming.renames.get(name) ?? []);
  return [...new Set([...names, ...renamed.filter((name) => !naming.renames.has(name))])];
}

/** Whether a name or glob refers to an item. A negated glob must hold for all of its names. */
export function patternMatcher(pattern: string): (names: Names) => boolean {
  if (!isGlob(pattern)) return (names) => names.includes(pattern);
  const matches = nameMatcher([pattern]);
  return pattern.startsWith('!') ? (names) => names.every(matches) : (names) => names.some(matches);
}

/**
 * Like `patternMatcher`, for `include`. Under the prefix `jira`, `jira_*` would match every listed name, so such a glob
 * is matched against the plugin's own names only.
 */
export function includeMatcher({ prefix }: Naming, pattern: string): (names: Names) => boolean {
  const matches = patternMatcher(pattern);
  const fitsAll = prefix !== '' && !pattern.startsWith('!') && matches([`${prefix}_\u0001`]);
  return fitsAll ? (names) => matches(names.slice(0, 1)) : matches;
}

/** An entry's `tools`, with what it takes to apply it to the plugin's own names. */
export interface EntryFilter {
  readonly tools: PluginEntry['tools'];
  readonly naming: Naming;
}

/** `undefined` if the entry keeps every tool. */
export function entryFilter({ tools }: PluginEntry, naming: Naming): EntryFilter | undefined {
  return tools.exclude.length === 0 && tools.include.includes('*') ? undefined : { tools, naming };
}

export function keepsTool({ tools, naming }: EntryFilter): (own: string) => boolean {
  const included = tools.include.map((pattern) => includeMatcher(naming, pattern));
  const excluded = tools.exclude.map(patternMatcher);
  return (own) => {
    const names = namesOf(naming, own);
    return included.some((matches) => matches(names)) && !excluded.some((matches) => matches(names));
  };
}

/** The name with each character that clients refuse as `_`. */
function portable(name: string): string {
  return name.replace(/[^\w-]/gu, '_');
}
