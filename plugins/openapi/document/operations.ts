// Lists the operations of a document, and gives each a unique tool name.
import { OperationError } from '../errors.js';
import { asObject, asText, asTexts, isBlank, isObject, type JsonObject } from '../json.js';
import { operationName, withHash } from '../tool/names.js';
import type { ApiDocument } from './document.js';

const METHODS = new Set(['get', 'put', 'post', 'delete', 'options', 'head', 'patch', 'trace']);

/** An operation as the document writes it. The `$ref`s inside it are not resolved yet. */
export interface Operation {
  /** Unique in the document. */
  readonly name: string;
  readonly method: string;
  readonly path: string;
  readonly tags: readonly string[];
  readonly fields: JsonObject;
  readonly pathItem: JsonObject;
}

/** The parts of an operation that make its tool, in OpenAPI 3's form. */
export interface OperationDetails {
  readonly parameters: readonly JsonObject[];
  readonly requestBody: JsonObject;
  /** The media types of its successful responses. */
  readonly produces: readonly string[];
  /** The first schema of a successful response in JSON, as it is written. */
  readonly answer: unknown;
}

export interface Withheld {
  readonly name: string;
  readonly reason: string;
}

/** Every operation, with the name and reason for each path or operation that cannot be read. */
export function listOperations(document: ApiDocument): { operations: Operation[]; unreadable: Withheld[] } {
  const found: Operation[] = [];
  const unreadable: Withheld[] = [];
  const dereference = (value: unknown, name: string) => {
    try {
      return document.dereference(value);
    } catch (error) {
      if (!(error instanceof OperationError)) throw error;
      unreadable.push({ name: operationName(undefined, name), reason: error.message });
      return undefined;
    }
  };
  for (const [path, item] of Object.entries(dereference(document.root.paths, 'paths') ?? {})) {
    const pathItem = path.startsWith('x-') ? {} : (dereference(item, `path ${path}`) ?? {});
    for (const [key, value] of Object.entries(pathItem)) {
      if (key === 'query' || key === 'additionalOperations') {
        const reason = `\`${key}\` is of OpenAPI 3.2, whose new methods are not served.`;
        unreadable.push({
          name: operationName(asText(asObject(value).operationId), `${key} ${path}`),
          reason,
        });
      }
      if (!METHODS.has(key.toLowerCase())) continue;
      if (!isObject(value) && !isBlank(value)) {
        const reason = `Its \`${key}\` must be an object. Mend the document.`;
        unreadable.push({ name: operationName(undefined, `${key} ${path}`), reason });
      }
      const fields = isObject(value) && dereference(value, `${key} ${path}`);
      if (!fields) continue;
      const name = operationName(asText(fields.operationId), `${key} ${path}`);
      found.push({ name, method: key.toUpperCase(), path, tags: asTexts(fields.tags), fields, pathItem });
    }
  }

  // All operations that share a name get a hash, so reordering the document never moves a name to another operation.
  const nameCounts = new Map<string, number>();
  for (const { name } of found) nameCounts.set(name, (nameCounts.get(name) ?? 0) + 1);
  const operations = found.map((operation) => {
    const { name, method, path } = operation;
    return nameCounts.get(name) === 1
      ? operation
      : { ...operation, name: withHash(name, `${method} ${path}`) };
  });
  return { operations, unreadable };
}
