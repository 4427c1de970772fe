import { isObject, type JsonObject } from '../model/json.js';

/** The schema with a new description for the parameter at `path`, or `undefined` if there is no such parameter. */
export function describeAt(
  root: JsonObject,
  path: readonly string[],
  description: string,
): JsonObject | undefined {
  return edit(root, path, (holder, key) => {
    const properties = holder.properties as JsonObject;
    return {
      ...holder,
      properties: { ...properties, [key]: { ...(properties[key] as JsonObject), description } },
    };
  });
}

/** The schema without the parameter at `path`, or `undefined` if there is no such parameter. */
export function removeAt(root: JsonObject, path: readonly string[]): JsonObject | undefined {
  return edit(root, path, ({ properties, required, ...holder }, key) => {
    const { [key]: _, ...others } = properties as JsonObject;
    const stillRequired = Array.isArray(required) ? required.filter((name) => name !== key) : [];
    return { ...holder, properties: others, ...(stillRequired.length > 0 && { required: stillRequired }) };
  });
}

/** Whether the parameter at `path` is a list. */
export function isListAt(root: JsonObject, path: readonly string[]): boolean {
  let isList = false;
  edit(root, path, (holder, key) => {
    isList = ((holder.properties as JsonObject)[key] as JsonObject).type === 'array';
    return holder;
  });
  return isList;
}

function edit(
  schema: unknown,
  path: readonly string[],
  change: (holder: JsonObject, key: string) => JsonObject,
): JsonObject | undefined {
  if (!isObject(schema)) return undefined;
  const [key = '', ...rest] = path;
  const { properties } = schema;
  if (!isObject(properties) || !Object.hasOwn(properties, key)) {
    const items = edit(schema.items, path, change);
    return items && { ...schema, items };
  }
  if (rest.length === 0) return change(schema, key);
  const edited = edit(properties[key], rest, change);
  return edited && { ...schema, properties: { ...properties, [key]: edited } };
}
