import type { JsonObject } from './json.js';

const BYTES_FOR_A_VALUE = 32;
// V8 takes 64 for each, and a call's arguments are copied as they are checked.
const BYTES_FOR_A_CONTAINER_IN_USE = 160;
const LONG_TEXT = 256;

/** About how many bytes it takes to keep a parsed value. */
export function weightOf(value: unknown, forContainer = BYTES_FOR_A_VALUE): number {
  if (typeof value === 'string') return BYTES_FOR_A_VALUE + weightOfText(value);
  if (typeof value !== 'object' || value === null) return BYTES_FOR_A_VALUE;
  let weight = forContainer;
  if (Array.isArray(value)) for (const member of value) weight += weightOf(member, forContainer);
  else for (const key in value) weight += key.length + weightOf((value as JsonObject)[key], forContainer);
  return weight;
}

/** About how many bytes a value takes while a call works on it. */
export function weightInUse(value: unknown): number {
  return weightOf(value, BYTES_FOR_A_CONTAINER_IN_USE);
}

/** One character outside Latin-1 makes V8 keep two bytes for each. */
function weightOfText(text: string): number {
  return text.length > LONG_TEXT && /[\u0100-\uffff]/.test(text) ? 2 * text.length : text.length;
}
