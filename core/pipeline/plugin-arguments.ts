import { parseJson } from '../model/exact-json.js';
import { clip, isDeeperThan, isObject, type JsonObject } from '../model/json.js';
import { CODES, Failure, NO_PROTO_ARGUMENT } from '../model/outcome.js';
import { readArgumentNumber } from '../schema/numbers.js';
import { exactJson } from './json-checks.js';

/** The arguments of a redirect or a nested call, copied and checked as a transport checks a client's. */
export function asArguments(tool: string, args: unknown, depth: number): JsonObject | Failure {
  const refuse = (message: string) =>
    new Failure('invalid_arguments', message, { code: CODES.invalidParams, isForModel: true, asked: tool });
  const subject = `The arguments for ${clip(tool)}`;
  if (!isObject(args)) return refuse(`${subject} must be an object.`);
  if (isDeeperThan(args, depth))
    return refuse(`${subject} nest deeper than limits.depth (${depth}). Flatten them.`);
  if (Object.hasOwn(args, '__proto__')) return refuse(NO_PROTO_ARGUMENT);
  const json = exactJson(args);
  if (typeof json !== 'string') return refuse(`${subject} cannot be sent as JSON: ${json.cause}.`);
  return parseJson(json, readArgumentNumber) as JsonObject;
}
