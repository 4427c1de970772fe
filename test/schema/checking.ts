import type { Checked } from '../../core/model/entry.js';
import type { JsonObject } from '../../core/model/json.js';
import type { Schema } from '../../core/model/schema.js';
import { inputOf, inputOfParams } from '../../core/schema/input.js';

export const DEPTH = 100;

/** A plain object schema with one property, `value`. */
export function holding(value: unknown, rest: JsonObject = {}): JsonObject {
  return { type: 'object', properties: { value }, ...rest };
}

export function checkInput(schema: Schema | JsonObject, sent: JsonObject): Promise<Checked<JsonObject>> {
  return inputOf(schema).check(sent, DEPTH);
}

export function checkParam(schema: Schema, value: unknown): Promise<Checked<JsonObject>> {
  return inputOfParams([{ name: 'value', schema }]).check({ value }, DEPTH);
}

/** Every problem, one a line. Empty if the check passed. */
export async function problemsOf(checking: Promise<Checked<unknown>>): Promise<string> {
  const checked = await checking;
  return 'problems' in checked ? checked.problems.join('\n') : '';
}
