import { isObject, type JsonObject } from '../model/json.js';
import { DATE_KEYWORD } from './variant.js';

/** What a schema accepts, with its references followed and its unions laid side by side. */
export interface Forms {
  readonly all: readonly JsonObject[];
  readonly objects: readonly JsonObject[];
  readonly arrays: readonly JsonObject[];
  /** JSON type names, with `integer` as `number`, and `date`. Undefined when anything goes. */
  readonly types: ReadonlySet<string> | undefined;
}

const ANYTHING: Forms = { all: [], objects: [], arrays: [], types: undefined };
const known = new WeakMap<JsonObject, Forms>();

export function formsOf(schemas: readonly unknown[], root: JsonObject): Forms {
  const [only] = schemas;
  if (schemas.length === 1 && isObject(only)) {
    let forms = known.get(only);
    if (!forms) {
      forms = summarize(flatten(only, root, []));
      known.set(only, forms);
    }
    return forms;
  }
  return schemas.length === 0 ? ANYTHING : summarize(schemas.flatMap((schema) => flatten(schema, root, [])));
}

export function typeOf(value: unknown): string {
  return value === null ? 'null' : Array.isArray(value) ? 'array' : typeof value;
}

function typesOf(form: JsonObject): string[] | undefined {
  if (form[DATE_KEYWORD]) return ['date'];
  if (form.type) return [form.type].flat().map((type) => (type === 'integer' ? 'number' : String(type)));
  if ('const' in form) return [typeOf(form.const)];
  if (Array.isArray(form.enum)) return form.enum.map(typeOf);
  return form.properties ? ['object'] : undefined;
}

export function propertiesOf(form: JsonObject): JsonObject {
  return isObject(form.properties) ? form.properties : {};
}

/** `false` if the object has no such key. One that lists properties has no others unless it says so. */
export function propertySchema(form: JsonObject, key: string): unknown {
  const properties = propertiesOf(form);
  if (Object.hasOwn(properties, key)) return properties[key];
  if (form.patternProperties) return true;
  return form.additionalProperties ?? form.unevaluatedProperties ?? !form.properties;
}

export function elementSchema(form: JsonObject, index: number): unknown {
  return (Array.isArray(form.prefixItems) ? form.prefixItems[index] : undefined) ?? form.items ?? true;
}

function summarize(all: readonly JsonObject[]): Forms {
  const types = all.map(typesOf);
  const ofType = (type: string) => all.filter((_, index) => types[index]?.includes(type));
  return {
    all,
    objects: ofType('object'),
    arrays: ofType('array'),
    types: types.every((named) => named !== undefined) ? new Set(types.flat()) : undefined,
  };
}

function flatten(schema: unknown, root: JsonObject, ancestors: readonly unknown[]): JsonObject[] {
  if (schema === false || ancestors.includes(schema)) return [];
  if (!isObject(schema)) return [{}];
  const expand = (child: unknown) => flatten(child, root, [...ancestors, schema]);
  const { $ref, anyOf, oneOf, allOf, ...own } = schema;
  const requirements = [
    ...(typeof $ref === 'string' ? [expand(follow($ref, root))] : []),
    ...[anyOf, oneOf].filter(Array.isArray).map((union) => union.flatMap(expand)),
    ...(Array.isArray(allOf) ? allOf.map(expand) : []),
  ];
  return requirements.reduce(
    (forms, choices) => forms.flatMap((form) => choices.map((choice) => merge(form, choice))),
    [own],
  );
}

function merge(a: JsonObject, b: JsonObject): JsonObject {
  if (!a.properties) return { ...a, ...b };
  const required = [a.required ?? [], b.required ?? []].flat();
  return { ...a, ...b, required, properties: { ...propertiesOf(a), ...propertiesOf(b) } };
}

function follow(reference: string, root: JsonObject): unknown {
  if (reference !== '#' && !reference.startsWith('#/')) return true;
  const steps = reference
    .split('/')
    .slice(1)
    .map((step) => step.replaceAll('~1', '/').replaceAll('~0', '~'));
  return steps.reduce<unknown>((node, step) => (node as JsonObject | undefined)?.[step], root);
}
