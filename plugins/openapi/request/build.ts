// Builds the URL, headers and body of a request from a tool call's arguments.
import { ToolError } from 'flowforge-mcp';
import { cookieName, cookiesIn, HEADER_VALUE } from '../http.js';
import { isObject, type JsonObject, own } from '../json.js';
import {
  DOT_SEGMENT,
  type Endpoint,
  type Parameter,
  type ParameterLocation,
  PLACEHOLDER,
} from '../tool/endpoint.js';
import { encodeBody, formInputs } from './body.js';
import { explodedKeysOf, type NamedInput, refuseAliases, refuseClashes } from './name-clashes.js';
import type { OutgoingRequest } from './send.js';
import {
  expand,
  isExploded,
  joinPairs,
  keepReservedInPath,
  namesOf,
  type Pair,
  pairs,
  percentEncode,
  verbatim,
} from './styles.js';

/** `..` as a server sees it that decodes `%2F` and `%5C`, or drops a segment's `;parameters`. */
const ENCODED_PARENT = /(^|\/|%2F|%5C)\.\.(\/|%2F|%5C|;|%3B|$)/;
const ELSEWHERE = 'the request could go to another endpoint.';

/** What the config adds to every request. */
interface ConfiguredValues {
  readonly query: Readonly<Record<string, string>>;
  readonly headers: Readonly<Record<string, string>>;
}

/** Credentials are added later. Each argument is escaped, so it cannot add a path segment, a parameter or a header. */
export function buildRequest(
  endpoint: Endpoint,
  args: JsonObject,
  configured: ConfiguredValues,
): OutgoingRequest {
  checkKeys(endpoint, args, configured);
  const headers: Record<string, string> = { accept: endpoint.accept };
  for (const [parameter, value] of argumentsIn(endpoint, args, 'header')) {
    const text = expand(parameter.name, value, parameter, verbatim);
    if (!HEADER_VALUE.test(text)) {
      throw new ToolError(`${parameter.argument} goes in a header, so it must be one line of Latin-1 text.`);
    }
    headers[parameter.name.toLowerCase()] = text;
  }
  const cookies = pairsIn(endpoint, args, 'cookie');
  if (cookies.length > 0) headers.cookie = joinPairs(cookies, '; ');

  const payload = endpoint.body && args.body !== undefined ? encodeBody(args.body, endpoint.body) : undefined;
  if (payload) headers['content-type'] = payload.type;
  return { method: endpoint.method, url: buildUrl(endpoint, args), headers, body: payload?.bytes };
}

function buildUrl(endpoint: Endpoint, args: JsonObject): URL {
  const values = new Map(
    argumentsIn(endpoint, args, 'path').map(([parameter, value]) => [parameter.name, value]),
  );
  const fill = (template: string, isQuery = false) =>
    template.replace(PLACEHOLDER, (_, name: string) => {
      const parameter = endpoint.parameters.find(
        (each) => each.location === 'path' && each.name === name,
      ) as Parameter;
      const encode = parameter.allowReserved && !isQuery ? keepReservedInPath : percentEncode;
      const text = values.has(name) ? expand(name, values.get(name), parameter, encode) : '';
      if (text === '')
        throw new ToolError(`${parameter.argument} is part of the path, so it cannot be empty.`);
      // A proxy that decodes `%2F` would send the call to another endpoint, or replace a parameter that a policy has judged.
      // A bare `..`, as between the ends of a range, is judged below with the text beside it.
      if (!isQuery && text !== '..' && ENCODED_PARENT.test(text))
        throw new ToolError(`${parameter.argument} cannot have ".." as a part of its path: ${ELSEWHERE}`);
      return text;
    });
  const [template = '', ...written] = endpoint.path.split('?');
  // A URL reads a backslash as a slash, and drops tabs and line ends.
  const path = fill(template).replace(/[\\\t\r\n]/g, encodeURIComponent);
  // Two parameters side by side, or one beside a dot, can make it together.
  if (DOT_SEGMENT.test(path) || ENCODED_PARENT.test(path))
    throw new ToolError(`A part of the path cannot be "." or "..": ${ELSEWHERE}`);
  const url = new URL(endpoint.server);
  url.pathname = url.pathname.replace(/\/$/, '') + path;
  url.search = [
    url.search.slice(1),
    fill(written.join('?'), true),
    joinPairs(pairsIn(endpoint, args, 'query')),
  ]
    .filter(Boolean)
    .join('&');
  return url;
}

function pairsIn(endpoint: Endpoint, args: JsonObject, location: ParameterLocation): Pair[] {
  return argumentsIn(endpoint, args, location).flatMap(([parameter, value]) =>
    pairs(parameter.name, value, parameter, percentEncode),
  );
}

/**
 * An object argument's keys become parameter names in the request. This refuses a key that would set another parameter.
 */
function checkKeys(endpoint: Endpoint, args: JsonObject, configured: ConfiguredValues): void {
  const written = [...new URLSearchParams(/\?.*/s.exec(endpoint.path)?.[0]).keys()];
  const query = [
    ...withConfigured(inputsIn(endpoint, args, 'query'), Object.keys(configured.query)),
    ...written.map(constant),
  ];
  const form = endpoint.body ? formInputs(args.body, endpoint.body) : [];
  const namesIn = (inputs: readonly NamedInput[]) =>
    inputs.flatMap((input) => [input.name, ...explodedKeysOf(input)]);
  // Many servers put the query and the form's fields into one set of parameters.
  refuseClashes(query, namesIn(form));
  refuseClashes(form, namesIn(query));
  if (form.length > 0 && isObject(args.body)) {
    const declared = form.filter(({ schemas }) => schemas.length > 0);
    refuseAliases('body', args.body, [endpoint.body?.schema], namesIn([...query, ...declared]));
  }
  const cookies = cookiesIn(configured.headers.cookie).map(cookieName);
  refuseClashes(withConfigured(inputsIn(endpoint, args, 'cookie'), cookies), []);
  for (const location of ['path', 'header'] as const) refuseClashes(inputsIn(endpoint, args, location), []);
}

/** `send` replaces a pair that has exactly a configured name, so only other spellings of that name can clash. */
function withConfigured(inputs: readonly NamedInput[], names: readonly string[]): NamedInput[] {
  return [
    ...inputs.map((input) => ({ ...input, sent: input.sent.filter((name) => !names.includes(name)) })),
    ...names.map(constant),
  ];
}

/** A parameter that no argument sets. */
function constant(name: string): NamedInput {
  return { name, label: name, schemas: [], isExploded: false, sent: [] };
}

function inputsIn(endpoint: Endpoint, args: JsonObject, location: ParameterLocation): NamedInput[] {
  const values = new Map(argumentsIn(endpoint, args, location));
  const hasNames = ({ style }: Parameter) =>
    location === 'query' || location === 'cookie' || style === 'matrix';
  return endpoint.parameters
    .filter((parameter) => parameter.location === location)
    .map((parameter) => ({
      name: parameter.name,
      label: parameter.argument,
      schemas: [parameter.schema],
      value: values.get(parameter),
      isExploded: hasNames(parameter) && isExploded(parameter) && !parameter.isJson,
      sent:
        values.has(parameter) && hasNames(parameter)
          ? namesOf(parameter.name, values.get(parameter), parameter)
          : [],
    }));
}

/** The parameters in one location that have a value. Outside a body, null counts as absent. */
function argumentsIn(
  endpoint: Endpoint,
  args: JsonObject,
  location: ParameterLocation,
): [Parameter, unknown][] {
  return endpoint.parameters.flatMap((parameter): [Parameter, unknown][] => {
    const value =
      parameter.location === location ? (own(args, parameter.argument) ?? parameter.fallback) : undefined;
    return value === undefined ? [] : [[parameter, parameter.isJson ? JSON.stringify(value) : value]];
  });
}
