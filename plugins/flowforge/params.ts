// Schemas and descriptions that many tools' parameters share.
import { z } from 'flowforge-mcp';
import { isAddressable } from './api/ids.js';

export type JsonObject = Record<string, unknown>;

export const jsonObject: z.ZodType<JsonObject> = z.looseObject({});
export const optionalText: z.ZodType<string | undefined> = optional(z.string());
export const optionalFlag: z.ZodOptional<z.ZodBoolean> = z.boolean().optional();
export const textList: z.ZodArray<z.ZodString> = z.array(z.string());

/** An optional text for which '' means absent. Models send '' for unused fields, and FlowForge would store it. */
export function optional<T extends string>(text: z.ZodType<T>): z.ZodType<T | undefined> {
  return z.preprocess(absentIfEmpty, text.optional()).optional();
}

/** As {@link optional}, with a default. */
export function defaulting<T extends string>(text: z.ZodType<T>, value: T): z.ZodType<T> {
  return z.preprocess(absentIfEmpty, text.default(value as never)).default(value as never);
}

function absentIfEmpty(sent: unknown): unknown {
  return sent === '' ? undefined : sent;
}

/** The name or ID of something new. FlowForge would store one that no route can reach again. */
export const newId: z.ZodString = z
  .string()
  .refine(
    isAddressable,
    "Expected a name without '/', other than '', '.' and '..': FlowForge could never read, change or delete it.",
  );

/** An integer that is listed as `number`, as FlowForge's earlier MCP server lists it. */
export function wholeNumber(min: number, max?: number): z.ZodNumber {
  const number = z.number().min(min).refine(Number.isSafeInteger, 'Expected a whole number.');
  return max === undefined ? number : number.max(max);
}

/** Describes a UUID. The example is cut short, as it is repeated in dozens of parameters. */
export function uuidOf(what: string, more = ''): string {
  return `UUID of ${what}, e.g. '3f2b8c1e-…'. ${more}`.trim();
}
