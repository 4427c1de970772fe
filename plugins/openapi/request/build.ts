import { ToolError } from 'flowforge-mcp';
import { cookieName, cookiesIn, HEADER_VALUE } from '../http.js';
import { isObject, type JsonObject, own } from '../json.js';
import { DOT_SEGMENT, type Parameter, PLACEHOLDER, type Place, type Route } from '../tool/route.js';
import { encodeBody, formOwners } from './body.js';
import { explodedKeysOf, type Owner, refuseAliases, refuseClashes } from './names.js';
import type { Outgoing } from './send.js';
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

/** What the operator's entry adds to every request. */
interface Supplied {
  readonly query: Readonly<Record<string, string>>;
  readonly headers: Readonly<Record<string, string>>;
}

/** The request for a call, without credentials. Each argument goes to its one place, and stays text there. */
export function buildRequest(route: Route, args: JsonObject, supplied: Supplied): Outgoing {
  checkKeys(route, args, supplied);
  const headers: Record<string, string> = { accept: route.accept };
  for (const [parameter, value] of given(route, args, 'header')) {
    const text = expand(parameter.name, value, parameter, verbatim);
    if (!HEADER_VALUE.test(text)) {
      throw new ToolError(`${parameter.argument} goes in a header, so it must be one line of Latin-1 text.`);
    }
    headers[parameter.name.toLowerCase()] = text;
  }
  const cookies = pairsIn(route, args, 'cookie');
  if (cookies.length > 0) headers.cookie = joinPairs(cookies, '; ');

  const payload = route.body && args.body !== undefined ? encodeBody(args.body, route.body) : undefined;
  if (payload) headers['content-type'] = payload.type;
  return { method: route.method, url: buildUrl(route, args), headers, body: payload?.bytes };
}

function buildUrl(route: Route, args: JsonObject): URL {
  const values = new Map(given(route, args, 'path').map(([parameter, value]) => [parameter.name, value]));
  const fill = (template: string, isQuery = false) =>
    template.replace(PLACEHOLDER, (_, name: string) => {
      const parameter = route.parameters.find(
        (each) => each.place === 'path' && each.name === name,
      ) as Parameter;
      const encode = parameter.allowReserved && !isQuery ? keepReservedInPath : percentEncode;
      const text = values.has(name) ? expand(name, values.get(name), parameter, encode) : '';
      if (text === '')
        throw new ToolError(`${parameter.argument} is part of the path, so it cannot be empty.`);
      return text;
    });
  const [template = '', ...written] = route.path.split('?');
  // A URL reads a backslash as a slash, and drops tabs and line ends.
  const path = fill(template).replace(/[\\\t\r\n]/g, encodeURIComponent);
  if (DOT_SEGMENT.test(path)) {
    throw new ToolError(
      'A part of the path cannot be "." or "..": the request would go to another endpoint.',
    );
  }
  const url = new URL(route.server);
  url.pathname = url.pathname.replace(/\/$/, '') + path;
  url.search = [url.search.slice(1), fill(written.join('?'), true), joinPairs(pairsIn(route, args, 'query'))]
    .filter(Boolean)
    .join('&');
  return url;
}

function pairsIn(route: Route, args: JsonObject, place: Place): Pair[] {
  return given(route, args, place).flatMap(([parameter, value]) =>
    pairs(parameter.name, value, parameter, percentEncode),
  );
}

/** The keys of an object become names in the request, and must not set anything but that object. */
function checkKeys(route: Route, args: JsonObject, supplied: Supplied): void {
  const written = [...new URLSearchParams(/\?.*/s.exec(route.path)?.[0]).keys()];
  const query = [
    ...withSupplied(ownersIn(route, args, 'query'), Object.keys(supplied.query)),
    ...written.map(constant),
  ];
  const form = route.body ? formOwners(args.body, route.body) : [];
  const namesIn = (owners: readonly Owner[]) =>
    owners.flatMap((owner) => [owner.name, ...explodedKeysOf(owner)]);
  // Many servers put the query and the form's fields into one set of parameters.
  refuseClashes(query, namesIn(form));
  refuseClashes(form, namesIn(query));
  if (form.length > 0 && isObject(args.body)) {
    const declared = form.filter(({ schemas }) => schemas.length > 0);
    refuseAliases('body', args.body, [route.body?.schema], namesIn([...query, ...declared]));
  }
  const cookies = cookiesIn(supplied.headers.cookie).map(cookieName);
  refuseClashes(withSupplied(ownersIn(route, args, 'cookie'), cookies), []);
  for (const place of ['path', 'header'] as const) refuseClashes(ownersIn(route, args, place), []);
}

/** The entry's value replaces a pair of exactly its name when the request is sent, so only other spellings clash. */
function withSupplied(owners: readonly Owner[], names: readonly string[]): Owner[] {
  return [
    ...owners.map((owner) => ({ ...owner, sent: owner.sent.filter((name) => !names.includes(name)) })),
    ...names.map(constant),
  ];
}

/** A parameter that no argument sets. */
function constant(name: string): Owner {
  return { name, label: name, schemas: [], isExploded: false, sent: [] };
}

function ownersIn(route: Route, args: JsonObject, place: Place): Owner[] {
  const values = new Map(given(route, args, place));
  const hasNames = ({ style }: Parameter) => place === 'query' || place === 'cookie' || style === 'matrix';
  return route.parameters
    .filter((parameter) => parameter.place === place)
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

/** The parameters of one place that have a value. Outside a body, null is no value. */
function given(route: Route, args: JsonObject, place: Place): [Parameter, unknown][] {
  return route.parameters.flatMap((parameter): [Parameter, unknown][] => {
    const value =
      parameter.place === place ? (own(args, parameter.argument) ?? parameter.fallback) : undefined;
    return value === undefined ? [] : [[parameter, parameter.isJson ? JSON.stringify(value) : value]];
  });
}
