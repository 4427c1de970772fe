import { clip } from '../model/json.js';
import { type Place, placeWithin } from '../schema/walk.js';
import type { Profile } from './profile.js';
import type { Subject } from './types.js';

/** An object or array in a listing, and the way to it. */
interface Holder {
  readonly value: object;
  readonly key: string;
  readonly parent?: Holder;
}

export interface Sighting<T> {
  readonly on: Profile;
  readonly found: T;
  /** For a message: `"inputSchema.properties.id.description"`, or `the instructions`. */
  readonly where: string;
  readonly at: Place | undefined;
}

/** Deeper keys would be cut from a message anyway. */
const MOST_KEYS = 100;

/** All of a subject that a client gets. */
export function listingOf(subject: Subject): object {
  const { name, title, description, uri, inputSchema, outputSchema, annotations } = subject;
  return subject.listing ?? { name, title, description, uri, inputSchema, outputSchema, annotations };
}

/** Searches keys as well as values, under any keyword: a model is shown the listing as it is. */
export function* searchTexts<T>(
  profiles: readonly Profile[],
  texts: Iterable<string>,
  find: (text: string) => T | undefined,
): Iterable<Sighting<T>> {
  const finds = new Map<unknown, T>();
  for (const text of texts) {
    const found = find(text);
    if (found !== undefined) finds.set(text, found);
  }
  // Most catalogs are clean, so where a text stands is worked out only if one is not.
  if (finds.size > 0) for (const on of profiles) yield* sightingsIn(on, (text) => finds.get(text));
}

/** Each key and text of these listings, once. Most keys, and in a generated listing most texts, come again and again. */
export function textsOf(subjects: readonly Subject[]): Set<string> {
  const texts = new Set<string>();
  const holders = new Set(subjects.map(listingOf));
  for (const holder of holders) {
    for (const key in holder) {
      const value: unknown = holder[key as keyof object];
      texts.add(key);
      if (typeof value === 'string') texts.add(value);
      else if (typeof value === 'object' && value !== null) holders.add(value);
    }
  }
  return texts;
}

function sightingsIn<T>(on: Profile, find: (text: unknown) => T | undefined): Sighting<T>[] {
  const sightings: Sighting<T>[] = [];
  const holders: Holder[] = [{ value: listingOf(on.subject), key: '' }];
  const opened = new Set<object>();
  for (const holder of holders) {
    for (const key in holder.value) {
      const value: unknown = holder.value[key as keyof object];
      const found = find(key) ?? find(value);
      if (found !== undefined) sightings.push({ on, found, ...placeOf(on.subject, holder, key) });
      if (typeof value !== 'object' || value === null || opened.has(value)) continue;
      opened.add(value);
      holders.push({ value, key, parent: holder });
    }
  }
  return sightings;
}

function placeOf(subject: Subject, holder: Holder, key: string): Pick<Sighting<never>, 'where' | 'at'> {
  if (subject.kind === 'instructions') return { where: 'the instructions', at: undefined };
  const keys = [key];
  for (let link = holder; link.parent && keys.length < MOST_KEYS; link = link.parent) keys.unshift(link.key);
  return { where: `"${clip(keys.join('.'))}"`, at: parameterAt(keys) };
}

function parameterAt(keys: readonly string[]): Place | undefined {
  // The fields of a shared definition belong to no one parameter.
  if (keys[0] !== 'inputSchema' || keys[1] === '$defs' || keys[1] === 'definitions') return undefined;
  let at: Place | undefined;
  for (let i = 1; i < keys.length - 1; i++) {
    if (keys[i] === 'properties') at = placeWithin(at, keys[++i] ?? '');
  }
  return at;
}
