import { isObject } from '../model/json.js';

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
