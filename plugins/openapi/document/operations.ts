import { Unservable } from '../failures.js';
import { asList, asObject, asText, asTexts, isBlank, isObject, type JsonObject, objectAt } from '../json.js';
import { operationName, withHash } from '../tool/names.js';
import type { Document } from './document.js';
import { upgrade } from './swagger.js';

const METHODS = new Set(['get', 'put', 'post', 'delete', 'options', 'head', 'patch', 'trace']);

/** An operation as the document has it. Nothing in it has been followed or converted yet. */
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
export interface Details {
  readonly parameters: readonly JsonObject[];
  readonly requestBody: JsonObject;
  /** The media types of its successful answers. */
  readonly produces: readonly string[];
}

export interface Withheld {
  readonly name: string;
  readonly reason: string;
}

/** Every operation, and what stands for some that cannot be read. */
export function listOperations(document: Document): { operations: Operation[]; lost: Withheld[] } {
  const found: Operation[] = [];
  const lost: Withheld[] = [];
  const follow = (value: unknown, name: string) => {
    try {
      return document.follow(value);
    } catch (error) {
      if (!(error instanceof Unservable)) throw error;
      lost.push({ name: operationName(undefined, name), reason: error.message });
      return undefined;
    }
  };
  for (const [path, item] of Object.entries(follow(document.root.paths, 'paths') ?? {})) {
    const pathItem = path.startsWith('x-') ? {} : (follow(item, `path ${path}`) ?? {});
    for (const [key, value] of Object.entries(pathItem)) {
      if (key === 'query' || key === 'additionalOperations') {
        const reason = `\`${key}\` is of OpenAPI 3.2, whose new methods are not served.`;
        lost.push({ name: operationName(asText(asObject(value).operationId), `${key} ${path}`), reason });
      }
      if (!METHODS.has(key.toLowerCase())) continue;
      if (!isObject(value) && !isBlank(value)) {
        const reason = `Its \`${key}\` must be an object. Mend the document.`;
        lost.push({ name: operationName(undefined, `${key} ${path}`), reason });
      }
      const fields = isObject(value) && follow(value, `${key} ${path}`);
      if (!fields) continue;
      const name = operationName(asText(fields.operationId), `${key} ${path}`);
      found.push({ name, method: key.toUpperCase(), path, tags: asTexts(fields.tags), fields, pathItem });
    }
  }

  // Each claimant of a name gets a hash, so that no reordering of the document hands a name to another operation.
  const claims = new Map<string, number>();
  for (const { name } of found) claims.set(name, (claims.get(name) ?? 0) + 1);
  const operations = found.map((operation) => {
    const { name, method, path } = operation;
    return claims.get(name) === 1 ? operation : { ...operation, name: withHash(name, `${method} ${path}`) };
  });
  return { operations, lost };
}

export function detailsOf({ fields, pathItem }: Operation, document: Document): Details {
  const declared = [...asList(pathItem.parameters), ...asList(fields.parameters)].map((parameter) =>
    document.follow(parameter),
  );
  // The operation's own come later, and so replace those of its path.
  const parameters = [...new Map(declared.map((parameter) => [identity(parameter), parameter])).values()];
  const successes = successesOf(fields, document);
  if (document.dialect === '2.0') return upgrade({ ...document.root, ...fields }, parameters, successes);
  return {
    parameters,
    requestBody: document.follow(objectAt(fields, 'requestBody')),
    produces: [...new Set(successes.flatMap(({ content }) => Object.keys(asObject(content))))],
  };
}

function identity(parameter: JsonObject): string {
  const name = asText(parameter.name);
  return `${asText(parameter.in)} ${parameter.in === 'header' ? name?.toLowerCase() : name}`;
}

function successesOf(fields: JsonObject, document: Document): JsonObject[] {
  const responses = asObject(fields.responses);
  const statuses = Object.keys(responses).filter((status) => status.startsWith('2'));
  return (statuses.length > 0 ? statuses : ['default']).map((status) => {
    try {
      return document.follow(responses[status]);
    } catch {
      // The call works without knowing what it answers.
      return {};
    }
  });
}
