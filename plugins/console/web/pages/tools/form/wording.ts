// What a form and the list of parameters say about a field.
import type { Shape, Shapes } from './shape.js';
import { isItems, Raw, stringify, type Value } from './value.js';

const LONG_TEXT_NAME = /(^|[_\s-])(body|content|code|script|sql|markdown|html|diff|patch|prompt|text)s?$/i;
const LIMITS = {
  minimum: '≥ %',
  exclusiveMinimum: '> %',
  maximum: '≤ %',
  exclusiveMaximum: '< %',
  minLength: 'length ≥ %',
  maxLength: 'length ≤ %',
  minItems: 'items ≥ %',
  maxItems: 'items ≤ %',
};

const briefs = new WeakMap<object, string>();

export function cut(text: string, length: number): string {
  return text.length > length ? `${text.slice(0, length)}…` : text;
}

/** A value from a schema on one short line. A `$ref` can put one huge value in every field, so it is written once. */
export function brief(value: Value): string {
  if (typeof value !== 'object' || value === null) return value === '' ? '""' : cut(String(value), 80);
  if (!briefs.has(value)) briefs.set(value, cut(stringify(value), 80));
  return briefs.get(value) ?? '';
}

export function textOf({ keywords }: Shape, keyword: string, length = 2000): string | undefined {
  const text = keywords.get(keyword);
  return typeof text === 'string' && text ? cut(text, length) : undefined;
}

export function typeOf(shapes: Shapes, shape: Shape): string {
  const type = shape.kind === 'list' ? `array of ${shapes.itemOf(shape).type}` : shape.type;
  return shape.isNullable ? `${type} or null` : type;
}

/** Its default, format and limits. */
export function hintsOf(shape: Shape): string[] {
  const { keywords } = shape;
  const fallback = keywords.get('default');
  const pattern = textOf(shape, 'pattern', 60);
  const format = textOf(shape, 'format', 40);
  const limits = Object.entries(LIMITS).flatMap(([keyword, wording]) => {
    const limit = keywords.get(keyword);
    // zod gives every integer these bounds.
    const isTold = limit instanceof Raw && Math.abs(Number(limit.text)) !== Number.MAX_SAFE_INTEGER;
    return isTold ? wording.replace('%', brief(limit)) : [];
  });
  return [
    keywords.get('deprecated') === true && 'deprecated',
    fallback !== undefined && `default: ${brief(fallback)}`,
    format ? `format: ${format}` : pattern && `pattern: ${pattern}`,
    ...limits,
  ].filter((hint) => typeof hint === 'string');
}

export function placeholderOf({ keywords }: Shape): string | undefined {
  const [fallback, examples] = [keywords.get('default'), keywords.get('examples')];
  if (fallback !== undefined) return brief(fallback);
  return isItems(examples) && examples[0] !== undefined ? `e.g. ${brief(examples[0])}` : undefined;
}

export function isLongText(name: string, { keywords }: Shape): boolean {
  const limit = keywords.get('maxLength');
  if (limit instanceof Raw) return Number(limit.text) > 300;
  return (
    keywords.has('contentMediaType') || LONG_TEXT_NAME.test(name.slice(-40).replace(/[A-Z][a-z]/g, '_$&'))
  );
}

/** A choice has a title if it was written as `oneOf: [{ const, title }]`. */
export function nameOfChoice({ choices, variants }: Shape, index: number): string | undefined {
  const variant = variants.length === choices.length ? variants[index] : undefined;
  return variant && textOf(variant, 'title', 80);
}

/** Tells an alternative from the others: by its title, its constant or its fields. */
export function nameOfVariant(shapes: Shapes, variant: Shape): string {
  const title = textOf(variant, 'title', 80);
  if (title) return title;
  if (variant.kind === 'choice') return cut(variant.choices.slice(0, 5).map(brief).join(', '), 80);
  if (variant.kind !== 'object') return typeOf(shapes, variant);
  const properties = shapes.propertiesOf(variant).slice(0, 5);
  for (const { name, schema } of properties) {
    const [only, other] = shapes.of(schema).choices;
    if (only !== undefined && other === undefined) return `${cut(name, 40)}: ${brief(only)}`;
  }
  return `{ ${properties.map(({ name }) => cut(name, 20)).join(', ')} }`;
}

/** The server's `- path: problem` lines, by their paths. */
export function problemsIn(verdict: string): ReadonlyMap<string, string> {
  const lines = [...verdict.matchAll(/^- (.{1,400}?): (.+)$/gm)];
  return new Map(lines.map(([, path = '', problem = '']) => [path, problem]));
}
