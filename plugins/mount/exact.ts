// Parsing has rounded any integer past 2^53, and left no sign of it: 1e24 may have been written with a 1 at its end.
// So no number of that size is passed on.
import { RpcError, ToolError } from 'flowforge-mcp';
import { fieldsOf, itemsOf, type Json } from './json.js';

const LONGEST_PATH = 200;
const TOO_LARGE = 'holds a number past 2^53, which cannot be passed on exactly';

interface Place {
  readonly value: object;
  /** What holds it, and at which position. Keys are looked up only for a message. */
  readonly from?: readonly [parent: Place, index: number];
}

/** The result, unless a number in it may have been rounded. A tool's text is exact, so that is kept. */
export function exactResult(server: string, method: string, result: Json): Json {
  const field = inexactField(result);
  if (field === undefined) return result;
  const problem = `The server "${server}" ran the call, but its result's ${field} ${TOO_LARGE}.`;
  if (method !== 'tools/call') throw new ToolError(problem);
  const texts = itemsOf(result.content)
    .map(fieldsOf)
    .flatMap(({ type, text }) => (type === 'text' ? { type, text } : []));
  const rest = texts.length > 0 ? 'Only its text follows, unchanged.' : 'The result is left out.';
  const notice = { type: 'text', text: `${problem} Do not repeat the call for that. ${rest}` };
  return { content: [notice, ...texts], isError: true };
}

/** The error, without its data if a number there may have been rounded. */
export function exactError(error: RpcError): RpcError {
  const field = inexactField({ data: error.data });
  if (field === undefined) return error;
  return new RpcError(error.code, `${error.message} (Its data is left out: ${field} ${TOO_LARGE}.)`);
}

/** It does not recurse, as a server's JSON may nest deeper than the stack. */
function inexactField(root: Json): string | undefined {
  const places: Place[] = [{ value: root }];
  for (let parent = places.pop(); parent; parent = places.pop()) {
    const items: unknown[] = Array.isArray(parent.value) ? parent.value : Object.values(parent.value);
    for (const [index, value] of items.entries()) {
      if (typeof value === 'number' && Math.abs(value) > Number.MAX_SAFE_INTEGER)
        return pathTo(parent, index);
      if (typeof value === 'object' && value !== null) places.push({ value, from: [parent, index] });
    }
  }
  return undefined;
}

function pathTo(parent: Place, index: number): string {
  const keys: unknown[] = [];
  for (let step: Place['from'] = [parent, index]; step; step = step[0].from)
    keys.push(Object.keys(step[0].value)[step[1]]);
  return keys.reverse().join('.').slice(0, LONGEST_PATH);
}
