import type { Caller } from '../model/caller.js';
import { parseJson } from '../model/exact-json.js';
import { clip, isDeeperThan, isObject, type JsonObject, preview } from '../model/json.js';
import { CODES, Failure, NO_PROTO_ARGUMENT } from '../model/outcome.js';
import type { Snapshot, Target } from '../model/snapshot.js';
import { readArgumentNumber } from '../schema/numbers.js';
import { CALL_READ_ONLY_TOOL, OWN_NAMES } from './listings.js';

const SHAPE = 'Pass { "name": "the tool", "arguments": { … } }.';

/**
 * The call inside a call of `call_tool` or `call_read_only_tool`. It takes the outer one's place before the
 * pipeline starts, so every stage judges the inner tool, once.
 */
export function unwrap(
  snapshot: Pick<Snapshot, 'find' | 'allows'>,
  { name: outer, arguments: sent }: JsonObject,
  caller: Caller | undefined,
  depth: number,
): Target | Failure {
  const { name, arguments: given, ...others } = isObject(sent) ? sent : ({} as JsonObject);
  const args = typeof given === 'string' ? parse(given) : (given ?? {});
  const [stray] = Object.keys(others);
  if (typeof name !== 'string') return refusal(`${outer} needs the name of a tool. ${SHAPE}`);
  if (stray !== undefined) return refusal(`${outer} has no parameter ${preview(stray)}. ${SHAPE}`);
  if (!isObject(args)) return refusal(`The arguments for ${clip(name)} must be an object. ${SHAPE}`);
  // The checks of a message have not seen inside JSON text.
  if (typeof given === 'string' && isDeeperThan(args, depth))
    return refusal(`The arguments for ${clip(name)} nest deeper than limits.depth (${depth}). Flatten them.`);
  if (Object.hasOwn(args, '__proto__')) return refusal(NO_PROTO_ARGUMENT);

  const target = snapshot.find('tools/call', { name, arguments: args }, caller);
  if (target instanceof Failure) {
    const message = OWN_NAMES.has(name)
      ? `Call ${name} directly, not through ${outer}.`
      : `Unknown tool ${preview(name)}. Search with find_tools to see the names.`;
    return new Failure(target.kind, message, { ...target.details, isForModel: true, asked: name });
  }
  const mayWrite = target.entry.listing.annotations?.readOnlyHint !== true;
  // A caller that lacks the tool's scopes is refused for that, and learns nothing of what the tool does.
  if (mayWrite && outer === CALL_READ_ONLY_TOOL.name && snapshot.allows(caller, target.entry)) {
    return refusal(`${name} is not marked read-only, so it was not run. Call it with call_tool.`, name);
  }
  return target;
}

/** Models often send an object as JSON text. */
function parse(text: string): unknown {
  try {
    return parseJson(text || '{}', readArgumentNumber);
  } catch {
    return undefined;
  }
}

function refusal(message: string, asked?: string): Failure {
  return new Failure('invalid_arguments', message, { code: CODES.invalidParams, isForModel: true, asked });
}
