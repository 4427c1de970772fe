// Picks what a brief answer quotes of a parameter's description.
import { firstLine } from './first-line.js';
import type { Field } from './shape.js';

const HINT_CHARS = 70;
const LIST_CHARS = 400;
const LEAST_WORDS_ADDED = 3;
/** Such as "one of: a, b, c": names that a model cannot guess. */
const LIST = /: [^\s,]+, [^\s,]+, /;

const shortHints = new WeakMap<Field, string>();

/** The hints of one answer, in which none is given twice. Each method gives `''` for none. */
export class Hints {
  private readonly given = new Set<string>();

  short(field: Field): string {
    const hint = shortHints.get(field) ?? shortHintOf(field);
    shortHints.set(field, hint);
    if (this.given.has(startOf(hint))) return '';
    this.given.add(startOf(hint));
    return hint;
  }

  /** The first paragraph, if it has a list of names. */
  list({ description }: Field): string {
    const hint = firstLine(description, LIST_CHARS).replace(/\.$/, '');
    if (!LIST.test(hint)) return '';
    if (this.given.has(hint)) return 'as above';
    this.given.add(hint).add(startOf(hint));
    return hint;
  }
}

/** The first sentence, unless it only rewords the name, as "owner of the repo" does. */
function shortHintOf(field: Field): string {
  const { name, description } = field;
  const hint = firstLine(description, HINT_CHARS, 1).replace(/\.$/, '');
  const own = new Set(wordStartsIn(name.slice(0, 64)));
  const words = wordStartsIn(hint);
  const added = words.filter((word) => !own.has(word)).length;
  const hasName = added < words.length || hint.toLowerCase().split(' ').includes(name);
  return hasName && added < LEAST_WORDS_ADDED && !takesIds(field) ? '' : hint;
}

/** Whether only its description says so, as for `labels`: "list of label ids". A model would send names. */
export function takesIds({ name, description }: Field): boolean {
  return /^[^.]{0,40}\bids?\b/i.test(description) && !/(^|[^a-z])ids?$|Ids?$|IDs?$/.test(name.slice(-5));
}

function startOf(hint: string): string {
  return hint.replace(/[,…].*/, '');
}

/** Words are compared by their first four letters, so that "close" matches `closed`. Shorter ones are left out. */
export function wordStartsIn(text: string): string[] {
  const words = text.match(/\p{Lu}\p{Ll}{3,}|\p{Ll}{4,}|\p{Lu}{4,}/gu) ?? [];
  return words.map((word) => word.slice(0, 4).toLowerCase());
}
