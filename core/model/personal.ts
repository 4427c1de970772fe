// The placeholders that are filled for each caller: `${user:NAME}` and `${caller:CLAIM}`. `$${user:NAME}` is plain text.
import { isPlainObject } from './json.js';

/** A secret that each caller enters, or one of the caller's claims. */
export interface Placeholder {
  readonly kind: 'user' | 'caller';
  /** Empty if the placeholder is malformed. */
  readonly name: string;
}

const MENTION = /\$\{(?:user|caller):/;
/** An escape, or the start of a placeholder with its name if that is well formed. */
const PERSONAL =
  /\$(\$)?\{(user|caller):(?:(?<=user:)([A-Za-z_][\w.-]{0,63})\}|(?<=caller:)((?:(?!:-)[^\s${}]){1,256})\})?/g;

/** The text with each placeholder replaced, and each escape undone. What `fill` gives is never read again. */
export function replacePlaceholders(text: string, fill: (one: Placeholder, at: number) => string): string {
  return text.replace(PERSONAL, (whole, escaped, kind, secret, claim, at) =>
    escaped ? whole.slice(1) : fill({ kind, name: secret ?? claim ?? '' }, at),
  );
}

/** The placeholders in the texts of a value. */
export function placeholdersIn(value: unknown): Placeholder[] {
  const found: Placeholder[] = [];
  mapPersonalTexts(value, (text) => replacePlaceholders(text, (one) => `${found.push(one)}`) && text);
  return found;
}

/** Makes whatever looks like a placeholder in this text plain text. */
export function escapePlaceholders(text: string): string {
  return text.replace(/\$\{(?:user|caller):/g, '$$$&');
}

/**
 * Changes each text in a value's lists and plain objects that has a placeholder or an escape. What has none stays the
 * same object. `onKey` is told of such a key.
 */
export function mapPersonalTexts<T>(
  whole: T,
  change: (text: string, path: readonly string[]) => unknown,
  onKey?: (key: string, path: readonly string[]) => void,
): T {
  // Values that are written in code may hold themselves, or one object many times.
  const passed = new Set<unknown>();
  let found = 0;
  function visit(value: unknown, path: readonly string[]): unknown {
    if (typeof value === 'string' && MENTION.test(value)) {
      found++;
      return change(value, path);
    }
    if (!isData(value) || passed.has(value)) return value;
    passed.add(value);
    const foundBefore = found;
    const changed = Object.entries(value).flatMap(([key, item]) => {
      if (MENTION.test(key)) onKey?.(key, path);
      const after = visit(item, [...path, key]);
      return Object.is(after, item) ? [] : [[key, after]];
    });
    if (found > foundBefore) passed.delete(value);
    if (changed.length === 0) return value;
    const changes = Object.fromEntries(changed);
    return Array.isArray(value) ? Object.assign([...value], changes) : { ...value, ...changes };
  }
  return visit(whole, []) as T;
}

/** A plugin or a definition is code, and is marked with a symbol. */
function isData(value: unknown): value is object {
  const isMark = ({ description }: symbol) => description?.startsWith('flowforge.');
  return Array.isArray(value) || (isPlainObject(value) && !Object.getOwnPropertySymbols(value).some(isMark));
}
