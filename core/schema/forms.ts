export type Schema = Readonly<Record<string, unknown>>;

export const COMBINATORS = ['anyOf', 'oneOf', 'allOf'] as const;

/** Bounds the work for one parameter, however its references chain or fan out. */
const MOST_FORMS = 64;

export function isSchema(value: unknown): value is Schema {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

export function listOf(value: unknown): readonly unknown[] {
  return Array.isArray(value) ? value : [];
}

export function hasType(schema: Schema, type: string): boolean {
  return schema.type === type || listOf(schema.type).slice(0, 7).includes(type);
}

/** The schemas that speak of the same value as this one: its `$ref` target and its branches. */
export function branchesOf(schema: Schema, root: Schema, limit = Number.POSITIVE_INFINITY): Schema[] {
  if (!isBranched(schema)) return [];
  const branches = COMBINATORS.flatMap((keyword) => listOf(schema[keyword]).slice(0, limit));
  return [resolve(schema.$ref, root), ...branches].filter(isSchema);
}

/** A schema with its branches and theirs, so that a nullable or shared schema reads like a plain one. */
export function formsOf(schema: unknown, root: Schema): Schema[] {
  if (isSchema(schema) && !isBranched(schema)) return [schema];
  return reachable([schema], (form) => branchesOf(form, root, MOST_FORMS));
}

/** Adds the forms of an array's items, at any depth of arrays. */
export function withItems(forms: readonly Schema[], root: Schema): readonly Schema[] {
  if (forms.every((form) => form.items === undefined)) return forms;
  return reachable(forms, (form) => [form.items, ...branchesOf(form, root, MOST_FORMS)]);
}

function isBranched({ $ref, anyOf, oneOf, allOf }: Schema): boolean {
  return ($ref ?? anyOf ?? oneOf ?? allOf) !== undefined;
}

function reachable(start: readonly unknown[], next: (schema: Schema) => readonly unknown[]): Schema[] {
  const found = new Set(start.filter(isSchema));
  for (const schema of found) {
    if (found.size >= MOST_FORMS) break;
    for (const other of next(schema)) if (isSchema(other)) found.add(other);
  }
  return [...found];
}

/** Follows a JSON Pointer within the document. Other references lead nowhere. */
export function resolve(ref: unknown, root: Schema): unknown {
  if (typeof ref !== 'string' || ref.length > 1024 || !/^#(?:\/|$)/.test(ref)) return undefined;
  let target: unknown = root;
  for (const segment of ref.split('/').slice(1)) {
    const key = decode(segment).replaceAll('~1', '/').replaceAll('~0', '~');
    if (typeof target !== 'object' || target === null || !Object.hasOwn(target, key)) return undefined;
    target = (target as Schema)[key];
  }
  return target;
}

function decode(segment: string): string {
  try {
    return decodeURIComponent(segment);
  } catch {
    return segment;
  }
}
