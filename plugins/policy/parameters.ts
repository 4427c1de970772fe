// Reads from an input schema which arguments a tool has.
import { resolveRef } from 'flowforge-mcp';

type Schema = Record<string, unknown>;

export interface Parameters {
  readonly names: readonly string[];
  /** Whether the schema is meant to take other names too, as a free-form object is. */
  readonly isOpen: boolean;
}

/** The fields of the object at this path, in any branch of the schema. A list stands for its items. */
export function parametersAt(root: Schema, path: readonly string[]): Parameters {
  const schemas = schemasAt(root, path);
  if (schemas.length === 0) return { names: [], isOpen: true };
  const names = schemas.flatMap((schema) => Object.keys(propertiesOf(schema)));
  // Many servers allow further keys on every tool, so that counts only where none is declared.
  const isOpen = names.length === 0 && schemas.some((schema) => isFreeForm(schema, path.length > 0));
  return { names, isOpen };
}

/** Whether a call can leave out this declared argument. A switch does not count, since leaving it out means off. */
export function isOptional(root: Schema, path: readonly string[]): boolean {
  const own = schemasAt(root, path);
  if (own.length === 0 || own.some(({ type }) => type === 'boolean')) return false;
  if (path.length === 1 && own.some((schema) => 'default' in schema)) return false;
  const isRequired = (step: string, index: number) =>
    schemasAt(root, path.slice(0, index)).some(({ required }) => [required].flat().includes(step));
  return !path.every(isRequired);
}

/** None if the path is not declared. */
function schemasAt(root: Schema, path: readonly string[]): Schema[] {
  let schemas = branchesOf([root], root);
  for (const step of path) {
    const declaring = schemas.map(propertiesOf).filter((properties) => Object.hasOwn(properties, step));
    schemas = branchesOf(
      declaring.map((properties) => properties[step]),
      root,
    );
  }
  return schemas;
}

/** A bare `{ type: 'object' }` is a free-form argument, but as a whole input it is that of a tool without any. */
function isFreeForm(schema: Schema, isArgument: boolean): boolean {
  const { type = 'object', properties, additionalProperties, patternProperties } = schema;
  if (additionalProperties || patternProperties) return true;
  return isArgument && !properties && additionalProperties !== false && [type].flat().includes('object');
}

function propertiesOf({ properties }: Schema): Schema {
  return Object(properties);
}

/** These schemas and all that they refer to or are made of. */
function branchesOf(schemas: readonly unknown[], root: Schema): Schema[] {
  const found = new Set(schemas.map((schema): Schema => Object(schema)));
  // Iterating a set also visits what is added meanwhile, and each member once, so cycles end.
  for (const { $ref, allOf, anyOf, oneOf, then, else: otherwise, items } of found) {
    const target = typeof $ref === 'string' ? resolveRef($ref, root) : undefined;
    for (const branch of [target, allOf, anyOf, oneOf, then, otherwise, items].flat())
      if (typeof branch === 'object' && branch) found.add(branch as Schema);
  }
  return [...found];
}
