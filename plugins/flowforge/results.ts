// Output schemas and list results that many tools share.
import { type Reply, reply, stringifyJson, z } from 'flowforge-mcp';
import { failure } from './api/errors.js';
import { jsonObject } from './params.js';

/** Names only the text fields that identify a record: the rest passes through, whatever FlowForge adds. */
export function recordOutput(...fields: string[]): z.ZodType {
  return z.looseObject(Object.fromEntries(fields.map((field) => [field, z.string().nullish()])));
}

export const listOutput: z.ZodType = z.looseObject({
  items: z.array(jsonObject),
  total: z.number().optional(),
  has_more: z.boolean(),
});

export interface Page<Item> {
  readonly items: readonly Item[];
  /** All matches, where that is known. */
  readonly total?: number;
  /** The argument that fetches the rest, such as `page=2`, if any remain. */
  readonly next?: string;
}

/**
 * `text` is the first block, in the earlier server's shape. By default that is the bare array.
 * Any further field of the page joins the structured value.
 */
export function listReply({ items, total, next, ...more }: Page<object>, text: unknown = items): Reply {
  const known = total ?? undefined;
  const note =
    `Showing ${items.length}${known === undefined ? '' : ` of ${known}`}; more remain. ` +
    `Repeat the call with ${next}.`;
  return reply({
    text: stringifyJson(text),
    content: next ? [{ type: 'text', text: note }] : [],
    structured: { items, total: known, has_more: next !== undefined, ...more },
  });
}

/** Checks at run time that a list is an array. With a wrong `apiUrl`, another server may answer anything. */
export function rows<Item>(items: Item[]): Item[] {
  if (Array.isArray(items)) return items;
  throw failure(
    "The answer lacks the list that FlowForge's API promises. Ask the user to check FLOWFORGE_API_URL.",
  );
}
