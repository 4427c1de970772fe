// Writes a tool's parameters on one line, such as `owner, body?: {state?: 'open'|'closed', …3 more}`.
import { firstLine } from './first-line.js';
import { type Field, quote, type Shape } from './shape.js';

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
const LATER = { nested: 8, deprecated: 30, requiredHint: 4, optionalHint: 10 };
const MAX_CHOICES = 4;
const VALUES_CHARS = 70;
const HINT_CHARS = 60;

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

function valuesOf({ values, count }: Extract<Shape, { values: unknown }>, { isAsked }: Style): string {
  let chars = 0;
  const shown = values.filter((value, index) => {
    chars += value.length + 1;
    return index === 0 || chars <= VALUES_CHARS || (chars <= 4 * VALUES_CHARS && isAsked(value));
  });
  return withRest(shown, count).join('|');
}

function fieldsOf(
  { fields, count }: Extract<Shape, { fields: unknown }>,
  style: Style,
  level: number,
): string {
  const required = fields.filter(({ isRequired }) => isRequired).length;
  const shown = fields.flatMap((field, index) => {
    const { name, isRequired, isDeprecated, shapes } = field;
    const place = isRequired ? index / 10 : isWanted(field, style) ? 1 : 2 + index - required;
    const rank =
      place +
      (level > 0 ? 0.5 : 0) +
      (level > 1 ? LATER.nested : 0) +
      (isDeprecated && !isRequired ? LATER.deprecated : 0);
    if (rank > style.detail) return [];
    const type = typeOf(shapes, style, level + 1);
    const hint =
      rank + (isRequired ? LATER.requiredHint : LATER.optionalHint) <= style.detail
        ? hintOf(field, style)
        : '';
    const key = /^[\w$.-]{1,60}$/.test(name) ? name : quote(name);
    return `${key}${isRequired ? '' : '?'}${type === 'string' ? '' : `: ${type}`}${hint && ` (${hint})`}`;
  });
  return withRest(shown, count).join(', ');
}

/** Whether a query names the field or one of its values. A `body` is always wanted. */
function isWanted({ name, shapes }: Field, { isAsked }: Style): boolean {
  return (
    isAsked(name) ||
    shapes.some((shape) => ('values' in shape ? shape.values.some(isAsked) : name === 'body'))
  );
}

/** The start of a description, unless the name or the type says as much. */
function hintOf({ name, description, shapes }: Field, { hints }: Style): string {
  if (shapes.some((shape) => 'values' in shape || 'fields' in shape)) return '';
  const hint = firstLine(description, HINT_CHARS, 1).replace(/\.$/, '');
  const words = name.match(/[A-Z]?[a-z]{3,}/g) ?? [];
  const isRepetition = words.some((word) =>
    hint.toLowerCase().includes(word.toLowerCase().replace(/s$/, '')),
  );
  if (isRepetition || hints.has(hint)) return '';
  hints.add(hint);
  return hint;
}

function withRest(shown: readonly string[], count: number): readonly string[] {
  return shown.length < count ? [...shown, `…${count - shown.length} more`] : shown;
}
