// Resolves an operation's parameters, request body and response types, in OpenAPI 3's form.
import { mayBeJson } from '../http.js';
import { asList, asObject, asText, type JsonObject, objectAt } from '../json.js';
import type { ApiDocument } from './document.js';
import type { Operation, OperationDetails } from './operations.js';
import { upgradeOperation } from './swagger.js';

export function detailsOf({ fields, pathItem }: Operation, document: ApiDocument): OperationDetails {
  const declared = [...asList(pathItem.parameters), ...asList(fields.parameters)].map((parameter) =>
    document.dereference(parameter),
  );
  // The operation's parameters come last, so they replace the path item's parameters of the same name.
  const parameters = [...new Map(declared.map((parameter) => [identity(parameter), parameter])).values()];
  const successes = successesOf(fields, document);
  if (document.dialect === '2.0')
    return upgradeOperation({ ...document.root, ...fields }, parameters, successes);
  const contents = successes.flatMap(({ content }) => Object.entries(asObject(content)));
  return {
    parameters,
    requestBody: document.dereference(objectAt(fields, 'requestBody')),
    produces: [...new Set(contents.map(([type]) => type))],
    answer: contents
      .filter(([type]) => mayBeJson(type))
      .map(([, media]) => leniently(media, document).schema)
      .find(Boolean),
  };
}

function identity(parameter: JsonObject): string {
  const name = asText(parameter.name);
  return `${asText(parameter.in)} ${parameter.in === 'header' ? name?.toLowerCase() : name}`;
}

function successesOf(fields: JsonObject, document: ApiDocument): JsonObject[] {
  const responses = asObject(fields.responses);
  const statuses = Object.keys(responses).filter((status) => status.startsWith('2'));
  return (statuses.length > 0 ? statuses : ['default']).map((status) =>
    leniently(responses[status], document),
  );
}

/** A broken description of a response does not stop the call from working. */
function leniently(value: unknown, document: ApiDocument): JsonObject {
  try {
    return document.dereference(value);
  } catch {
    return {};
  }
}
