import { z } from 'flowforge-mcp';

export type JsonObject = Record<string, unknown>;

export const jsonObject: z.ZodType<JsonObject> = z.looseObject({});
export const optionalText: z.ZodOptional<z.ZodString> = z.string().optional();
export const optionalFlag: z.ZodOptional<z.ZodBoolean> = z.boolean().optional();
export const textList: z.ZodArray<z.ZodString> = z.array(z.string());

/** A whole number, advertised as `number` because the earlier server's parameters are. */
export function whole(min: number, max?: number): z.ZodNumber {
  const number = z.number().min(min).refine(Number.isSafeInteger, 'Expected a whole number.');
  return max === undefined ? number : number.max(max);
}

/** Describes a UUID. The example is cut short, as it is repeated in dozens of parameters. */
export function uuidOf(what: string, more = ''): string {
  return `UUID of ${what}, e.g. '3f2b8c1e-…'. ${more}`.trim();
}
