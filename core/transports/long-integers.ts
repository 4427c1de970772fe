import { isDeepStrictEqual } from 'node:util';
import { isObject, type JsonObject } from '../model/json.js';
import { withInfinities } from '../schema/numbers.js';

/**
 * `JSON.parse` rounds a long integer, and the result may look exact: 10000000000000001 becomes 1e16. This puts
 * `Infinity`, which every check refuses, in the place of each such argument or answer in the parsed `body`.
 * `_meta` has no check, so this says whether one holds such an integer.
 */
export function markLongIntegers(body: unknown, text: string): boolean {
  const markedText = withInfinities(text);
  if (markedText === text) return false;
  const twins = [JSON.parse(markedText)].flat();
  return [body]
    .flat()
    .map((message, index) => isObject(message) && mark(message, twins[index]))
    .includes(true);
}

function mark(message: JsonObject, twin: JsonObject): boolean {
  if ('result' in message) message.result = twin.result;
  const { params } = message;
  if (!isObject(params)) return false;
  const marked = twin.params as JsonObject;
  for (const key of ['arguments', 'inputResponses']) if (key in params) params[key] = marked[key];
  const meta = isObject(params._meta) ? params._meta : {};
  // What a client says of itself is not a value that it hands over.
  return Object.keys(meta).some(
    (key) =>
      !key.startsWith('io.modelcontextprotocol/') &&
      !isDeepStrictEqual(meta[key], (marked._meta as JsonObject)[key]),
  );
}
