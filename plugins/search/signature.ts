// Writes a tool's parameters on one line, such as `owner, body?: {state?: 'open'|'closed', …3 more}`.
import { type Hints, takesIds } from './hints.js';
import { type Field, type Fields, quote, type Shape, type Values } from './shape.js';

export interface Style {
  /** How much to show. Each field and each hint has a rank, and those up to this one are shown. */
  readonly detail: number;
  /** Whether a query has a word of this text. */
  readonly isAsked: (text: string) => boolean;
  readonly hints: Hints;
  /** Whether a list in a parameter's description is worth its room, as it is for the best matches. */
  readonly showsLists: boolean;
}

/** At this detail, a tool's first ten required parameters are shown, and no other. */
export const LEAST_DETAIL = 0.9;
/** What is added to the rank of a field, which is its place among the required or the optional ones. */
const LATER = { byLevel: [0, 0.5, 8], deprecated: 30, idHint: 1, requiredHint: 4, optionalHint: 20 };
/** A quoted list is long, so the first dozen optional fields come before it. */
const LIST_DETAIL = 14;
const MAX_CHOICES = 4;
const VALUES_CHARS = 70;

/** The fields of an object without its braces, or else its type. */
export function signatureOf(shapes: readonly Shape[], style: Style): string {
  const [only] = shapes;
  if (shapes.length > 1 || !only || !('fields' in only)) return typeOf(shapes, style);
  return fieldsOf(only, style, 0);
}

export function typeOf(shapes: readonly Shape[], style: Style, level = 0): string {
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
    const place = isRequired ? index / 10 : optionalPlace(field, index - required, level, style);
    const spare = style.detail - place - (LATER.byLevel[level] ?? 0);
    if (spare < 0) return [];
    const key = /^[\w$.-]{1,60}$/.test(name) ? name : quote(name);
    const type = typeOf(shapes, style, level + 1);
    const hint = hintOf(field, spare, level, style);
    return `${key}${isRequired ? '' : '?'}${type === 'string' ? '' : `: ${type}`}${hint && ` (${hint})`}`;
  });
  return withRest(shown, count).join(', ');
}

/** A parameter that is an object, such as a request's body, comes first. So does a field that a query names. */
function optionalPlace(field: Field, index: number, level: number, { isAsked }: Style): number {
  if (field.isDeprecated) return LATER.deprecated + index;
  const isFirst = (shape: Shape) =>
    'values' in shape ? shape.values.some(isAsked) : 'fields' in shape && level === 0;
  return isAsked(field.name) || field.shapes.some(isFirst) ? 1 : 2 + index;
}

/** `spare` is the detail that is left over after the field itself. */
function hintOf(field: Field, spare: number, level: number, { detail, hints, showsLists }: Style): string {
  if (field.shapes.some((shape) => 'values' in shape || 'fields' in shape)) return '';
  const list = showsLists && level === 0 && spare >= 1 && detail >= LIST_DETAIL ? hints.list(field) : '';
  const later = field.isRequired ? LATER.requiredHint : LATER.optionalHint;
  return list || (spare >= (takesIds(field) ? LATER.idHint : later) ? hints.short(field) : '');
}

function withRest(shown: readonly string[], count: number): readonly string[] {
  return shown.length < count ? [...shown, `…${count - shown.length} more`] : shown;
}
