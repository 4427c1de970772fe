// Searches every key and string of a listing, for the rules that look for hidden or injected text.
import { clip } from '../model/json.js';
import { type Place, placeWithin } from '../schema/walk.js';
import type { ParsedSubject } from './parsed-subject.js';
import type { Subject } from './types.js';

/** An object or array in a listing, with a link to its parent. */
interface Container {
  readonly value: object;
  readonly key: string;
  readonly parent?: Container;
}

export interface TextMatch<T> {
  readonly on: ParsedSubject;
  readonly found: T;
  /** For a message: `"inputSchema.properties.id.description"`, or `the instructions`. */
  readonly where: string;
  readonly at: Place | undefined;
}

/** Deeper keys would be cut from a message anyway. */
const MAX_KEYS = 100;

/** The part of a subject that a client gets. */
export function listingOf(subject: Subject): object {
  const { name, title, description, uri, inputSchema, outputSchema, annotations } = subject;
  return subject.listing ?? { name, title, description, uri, inputSchema, outputSchema, annotations };
}

/** Searches keys as well as values, under any keyword: a model is shown the listing as it is. */
export function* searchTexts<T>(
  subjects: readonly ParsedSubject[],
  texts: Iterable<string>,
  find: (text: string) => T | undefined,
): Iterable<TextMatch<T>> {
  const finds = new Map<unknown, T>();
  for (const text of texts) {
    const found = find(text);
    if (found !== undefined) finds.set(text, found);
  }
  // Most listings have no match, so paths are computed only when one does.
  if (finds.size > 0) for (const on of subjects) yield* matchesIn(on, (text) => finds.get(text));
}

/** The distinct keys and strings of these listings. Most repeat, so this saves searching them again. */
export function textsOf(subjects: readonly Subject[]): Set<string> {
  const texts = new Set<string>();
  const containers = new Set(subjects.map(listingOf));
  for (const container of containers) {
    for (const key in container) {
      const value: unknown = container[key as keyof object];
      texts.add(key);
      if (typeof value === 'string') texts.add(value);
      else if (typeof value === 'object' && value !== null) containers.add(value);
    }
  }
  return texts;
}

function matchesIn<T>(on: ParsedSubject, find: (text: unknown) => T | undefined): TextMatch<T>[] {
  const matches: TextMatch<T>[] = [];
  const containers: Container[] = [{ value: listingOf(on.subject), key: '' }];
  const opened = new Set<object>();
  for (const container of containers) {
    for (const key in container.value) {
      const value: unknown = container.value[key as keyof object];
      const found = find(key) ?? find(value);
      if (found !== undefined) matches.push({ on, found, ...placeOf(on.subject, container, key) });
      if (typeof value !== 'object' || value === null || opened.has(value)) continue;
      opened.add(value);
      containers.push({ value, key, parent: container });
    }
  }
  return matches;
}

function placeOf(
  subject: Subject,
  container: Container,
  key: string,
): Pick<TextMatch<never>, 'where' | 'at'> {
  if (subject.kind === 'instructions') return { where: 'the instructions', at: undefined };
  const keys = [key];
  for (let link = container; link.parent && keys.length < MAX_KEYS; link = link.parent)
    keys.unshift(link.key);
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
