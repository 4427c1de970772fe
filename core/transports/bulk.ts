import { isObject, type JsonObject } from '../model/json.js';

const BYTES_FOR_A_VALUE = 32;

/**
 * How many values of a message, or a batch, the SDK would parse: all but those inside a call's arguments, which it
 * passes on unread. It stops counting past `limit`.
 */
export function envelopeValues(body: unknown, limit: number): number {
  let count = 0;
  let args: unknown;
  const visit = (value: unknown) => {
    count++;
    if (typeof value !== 'object' || value === null) return;
    const members = Array.isArray(value) ? value : Object.values(value);
    if (value === args) count += members.length;
    else for (let index = 0; index < members.length && count <= limit; index++) visit(members[index]);
  };
  for (const message of Array.isArray(body) ? body : [body]) {
    if (count > limit) break;
    args = isObject(message) && isObject(message.params) ? message.params.arguments : undefined;
    visit(message);
  }
  return count;
}

/** About how many bytes it takes to keep a parsed value. */
export function weightOf(value: unknown): number {
  if (typeof value === 'string') return BYTES_FOR_A_VALUE + value.length;
  if (typeof value !== 'object' || value === null) return BYTES_FOR_A_VALUE;
  let weight = BYTES_FOR_A_VALUE;
  if (Array.isArray(value)) for (const member of value) weight += weightOf(member);
  else for (const key in value) weight += key.length + weightOf((value as JsonObject)[key]);
  return weight;
}
