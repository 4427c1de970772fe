import { ToolError } from 'flowforge-mcp';
import { HEADER_VALUE } from '../http.js';
import { type JsonObject, own } from '../json.js';
import { DOT_SEGMENT, type Parameter, PLACEHOLDER, type Place, type Route } from '../tool/route.js';
import { encodeBody } from './body.js';
import type { Outgoing } from './send.js';
import { expand, joinPairs, type Pair, pairs, percentEncode, verbatim } from './styles.js';

/** The request for a call, without credentials. Each argument goes to its one place, and stays text there. */
export function buildRequest(route: Route, args: JsonObject): Outgoing {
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
  const fill = (template: string) =>
    template.replace(PLACEHOLDER, (_, name: string) => {
      const parameter = route.parameters.find(
        (each) => each.place === 'path' && each.name === name,
      ) as Parameter;
      const text = values.has(name) ? expand(name, values.get(name), parameter, percentEncode) : '';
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
  url.search = [url.search.slice(1), fill(written.join('?')), joinPairs(pairsIn(route, args, 'query'))]
    .filter(Boolean)
    .join('&');
  return url;
}

function pairsIn(route: Route, args: JsonObject, place: Place): Pair[] {
  const declared = route.parameters.filter((parameter) => parameter.place === place);
  const written = new URLSearchParams(place === 'query' ? /\?.*/s.exec(route.path)?.[0] : '');
  const names = new Set([...declared.map(({ name }) => name), ...written.keys()].map(percentEncode));
  return given(route, args, place).flatMap(([parameter, value]) => {
    const list = pairs(parameter.name, value, parameter, percentEncode);
    // The keys of an exploded object become names, and could set a parameter that the operator has fixed.
    const stolen = list.find(([name]) => name !== percentEncode(parameter.name) && names.has(name));
    if (stolen) {
      throw new ToolError(
        `${parameter.argument} cannot set ${decodeURIComponent(stolen[0])}: that is another parameter.`,
      );
    }
    return list;
  });
}

/** The parameters of one place that have a value. Outside a body, null is no value. */
function given(route: Route, args: JsonObject, place: Place): [Parameter, unknown][] {
  return route.parameters.flatMap((parameter): [Parameter, unknown][] => {
    const value =
      parameter.place === place ? (own(args, parameter.argument) ?? parameter.fallback) : undefined;
    return value === undefined ? [] : [[parameter, parameter.isJson ? JSON.stringify(value) : value]];
  });
}
