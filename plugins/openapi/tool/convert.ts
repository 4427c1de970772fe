// Converts one operation into a tool's description, annotations and input schema, and the endpoint that it calls.
import type { Annotations } from 'flowforge-mcp';
import { detailsOf } from '../document/details.js';
import type { Operation } from '../document/operations.js';
import { firstServer } from '../document/servers.js';
import { OperationError } from '../errors.js';
import { essence, isJsonType, MEDIA_TYPE, mayBeJson } from '../http.js';
import { asList, asText, booleanAt, isObject, type JsonObject, throwInvalidField } from '../json.js';
import { isDeprecated } from '../schema/keywords.js';
import { convertBody } from './body.js';
import { DOT_SEGMENT, type Endpoint } from './endpoint.js';
import { type Argument, convertParameters, type ParameterSettings } from './parameters.js';
import type { SelectArguments } from './select.js';

const READ = { readOnlyHint: true };
// A POST may do anything, so it keeps MCP's cautious defaults.
const ANNOTATIONS: Record<string, Annotations> = {
  GET: READ,
  HEAD: READ,
  OPTIONS: READ,
  POST: { readOnlyHint: false, idempotentHint: false },
  PATCH: { readOnlyHint: false, destructiveHint: true, idempotentHint: false },
  PUT: { readOnlyHint: false, destructiveHint: true, idempotentHint: true },
  DELETE: { readOnlyHint: false, destructiveHint: true, idempotentHint: true },
};

/** What all of an API's operations are converted with. */
export interface ConversionSettings extends ParameterSettings {
  readonly selects: SelectArguments;
  readonly baseUrl: URL;
  /** A configured `baseUrl` overrides an operation's own `servers`. */
  readonly hasConfiguredBaseUrl: boolean;
}

export interface ConvertedOperation {
  readonly description: string;
  readonly annotations: Annotations;
  readonly input: JsonObject;
  readonly endpoint: Endpoint;
}

/** Throws `OperationError` for an operation that cannot be a tool. */
export function convertOperation(operation: Operation, settings: ConversionSettings): ConvertedOperation {
  const { method, fields, pathItem } = operation;
  const { document, converter } = settings;
  const annotations = ANNOTATIONS[method];
  if (!annotations)
    throw new OperationError(`${method} would echo the request's credentials, so it is never sent.`);
  // Documents add a fragment to have several operations at one path.
  const path = operation.path.replace(/#.*/s, '').replace(/^\/?/, '/');
  if (DOT_SEGMENT.test(path.replace(/\?.*/s, '')))
    throw new OperationError('Its path has a `.` or `..` segment.');

  const details = detailsOf(operation, document);
  const { parameters, inputs } = convertParameters(details.parameters, path, settings);
  const canHaveBody = method !== 'GET' && method !== 'HEAD';
  if (!canHaveBody && booleanAt(details.requestBody, 'required')) {
    throw new OperationError(`It requires a body, which a ${method} cannot have.`);
  }
  const sent = canHaveBody ? convertBody(details.requestBody, converter, document) : undefined;
  // Swagger 2 says what all operations produce, also the writes that answer with nothing.
  const hasAnswer =
    method === 'GET' || (method !== 'HEAD' && (document.dialect !== '2.0' || details.answer !== undefined));
  const takesSelect = hasAnswer && details.produces.some(mayBeJson);
  if (sent) inputs.push(sent.input);
  if (takesSelect) inputs.push(settings.selects.for(details.answer));

  const [server] = [...asList(fields.servers), ...asList(pathItem.servers)];
  if (server && !settings.hasConfiguredBaseUrl && !isObject(server))
    throwInvalidField('servers', server, 'a list of objects with a `url`');
  const ownServer = settings.hasConfiguredBaseUrl
    ? undefined
    : (firstServer(fields, document) ?? firstServer(pathItem, document));
  const description = describe(operation);
  const texts = [
    description,
    ...inputs.flatMap(({ name, schema }) => [name, asText(schema.description) ?? '']),
  ];
  document.spendListing(texts.reduce((sum, text) => sum + text.length, 0));
  const accept = acceptHeader(details.produces);
  const input = objectSchema(inputs);
  return {
    description,
    annotations,
    input,
    endpoint: {
      method,
      server: ownServer ?? settings.baseUrl,
      path,
      parameters,
      body: sent?.body,
      input,
      accept,
      takesSelect,
    },
  };
}

function describe({ method, path, fields, pathItem }: Operation): string {
  const source = asText(fields.summary) || asText(fields.description) ? fields : pathItem;
  const [summary, description] = [asText(source.summary), asText(source.description)];
  return [
    summary !== description && summary,
    description,
    isDeprecated(fields) && 'Deprecated.',
    `${method} ${path}`,
  ]
    .filter(Boolean)
    .join('\n\n');
}

function objectSchema(inputs: readonly Argument[]): JsonObject {
  const required = inputs.filter(({ isRequired }) => isRequired).map(({ name }) => name);
  return {
    type: 'object',
    properties: Object.fromEntries(inputs.map(({ name, schema }) => [name, schema])),
    ...(required.length > 0 && { required }),
    // An unknown argument would be dropped silently, so refuse it.
    additionalProperties: false,
  };
}

/** The declared types, JSON before the others. */
function acceptHeader(produces: readonly string[]): string {
  const types = produces.filter((type) => MEDIA_TYPE.test(type) || /^[\w*]+\/\*$/.test(type));
  const json = types.filter(isJsonType);
  if (json.length === 0) return types.join(', ') || '*/*';
  const others = types.filter((type) => !isJsonType(type)).map((type) => `${essence(type)};q=0.5`);
  return [...json, ...others].join(', ');
}
