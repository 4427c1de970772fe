// Writes a tool's parameters on one line, such as `owner, body?: {state?: 'open'|'closed', …3 more}`.
import { firstLine } from './first-line.js';
import { type Field, type Fields, quote, type Shape, type Values } from './shape.js';

export interface Style {
  /** How much to show. Each field and each hint has a rank, and those up to this one are shown. */
  readonly detail: number;
  /** Whether a query has a word of this text. */
  readonly isAsked: (text: string) => boolean;
  /** The hints that the answer already has. It gains those that are written. */
  readonly hints: Set<string>;
}

/** At this detail, a tool's first ten required parameters are shown, and no other. */
export const LEAST_DETAIL = 0.9;
/** What is added to the rank of a field, which is its place among the required or the optional ones. */
const LATER = { byLevel: [0, 0.5, 8], deprecated: 30, requiredHint: 4, optionalHint: 10 };
const MAX_CHOICES = 4;
const VALUES_CHARS = 70;
const HINT_CHARS = 70;
const LEAST_WORDS_ADDED = 3;

/** The fields of an object without its braces, or else its type. */
export function signatureOf(shapes: readonly Shape[], style: Style): string {
  const [only] = shapes;
  if (shapes.length > 1 || !only || !('fields' in only)) return typeOf(shapes, style, 0);
  return fieldsOf(only, style, 0);
}

function typeOf(shapes: readonly Shape[], style: Style, level: number): string {
  const first = shapes.slice(0, MAX_CHOICES).map((shape) => {
    if ('type' in shape) return shape.type;
    if ('values' in shape) return valuesOf(shape, style);
    if ('fields' in shape) return shape.count > 0 ? `{${fieldsOf(shape, style, level)}}` : 'object';
    const item = typeOf(shape.items, style, level);
    return shape.items.length > 1 || shape.items.some((one) => 'values' in one) ? `(${item})[]` : `${item}[]`;
  });
  return [...new Set([...first, ...(shapes.length > MAX_CHOICES ? ['…'] : [])])].join('|') || 'null';
}

function valuesOf({ values, count }: Values, { isAsked, detail }: Style): string {
  const room = VALUES_CHARS + 2 * detail;
  let chars = 0;
  const shown = values.filter((value, index) => {
    chars += value.length + 1;
    return index === 0 || chars <= room || isAsked(value);
  });
  return withRest(shown, count).join('|');
}

function fieldsOf({ fields, count }: Fields, style: Style, level: number): string {
  const required = fields.filter(({ isRequired }) => isRequired).length;
  const shown = fields.flatMap((field, index) => {
    const { name, isRequired, shapes } = field;
    const place = isRequired ? index / 10 : optionalPlace(field, index - required, style);
    const spare = style.detail - place - (LATER.byLevel[level] ?? 0);
    if (spare < 0) return [];
    const key = /^[\w$.-]{1,60}$/.test(name) ? name : quote(name);
    const type = typeOf(shapes, style, level + 1);
    const hint = spare >= (isRequired ? LATER.requiredHint : LATER.optionalHint) ? hintOf(field, style) : '';
    return `${key}${isRequired ? '' : '?'}${type === 'string' ? '' : `: ${type}`}${hint && ` (${hint})`}`;
  });
  return withRest(shown, count).join(', ');
}

/** An object, such as a request's body, comes first, and so does a field whose name or value a query has. */
function optionalPlace({ name, isDeprecated, shapes }: Field, index: number, { isAsked }: Style): number {
  if (isDeprecated) return LATER.deprecated + index;
  const isFirst = (shape: Shape) => 'fields' in shape || ('values' in shape && shape.values.some(isAsked));
  return isAsked(name) || shapes.some(isFirst) ? 1 : 2 + index;
}

/** The start of a description, unless it only rewords the name, as "owner of the repo" does. */
function hintOf({ name, description, shapes }: Field, { hints }: Style): string {
  if (shapes.some((shape) => 'values' in shape || 'fields' in shape)) return '';
  const hint = firstLine(description, HINT_CHARS, 1).replace(/\.$/, '');
  const own = new Set(wordStartsIn(name));
  const words = wordStartsIn(hint);
  const added = words.filter((word) => !own.has(word)).length;
  if (hints.has(hint) || (added < words.length && added < LEAST_WORDS_ADDED)) return '';
  hints.add(hint);
  return hint;
}

/** Words are compared by their first four letters, so that "close" matches `closed`. Shorter ones are left out. */
export function wordStartsIn(text: string): string[] {
  const words = text.match(/\p{Lu}\p{Ll}{3,}|\p{Ll}{4,}|\p{Lu}{4,}/gu) ?? [];
  return words.map((word) => word.slice(0, 4).toLowerCase());
}

function withRest(shown: readonly string[], count: number): readonly string[] {
  return shown.length < count ? [...shown, `…${count - shown.length} more`] : shown;
}
