// The config keys that each turn on one built-in plugin, with `true` or with its options.
import { z } from 'zod';
import { flag, texts } from './fields.js';

/** The plugin checks its own options. */
function feature<Shape extends z.ZodRawShape>(shape: Shape, example: string) {
  return z.union([flag, z.looseObject(shape)], `Write true, false or ${example}`).optional();
}

export const FEATURE_KEYS = {
  search: feature({ pinned: texts.default([]) }, '{ pinned: [GLOB…] }'),
  code: feature({}, '{ timeoutMs: 30000 }'),
  results: feature({}, '{ maxChars: 24000 }'),
};

export type Features = z.output<z.ZodObject<typeof FEATURE_KEYS>>;

/** Each key's value, with the defaults that depend on the others, in the order in which the plugins' hooks run. */
export function featuresOf({ code = false, search = code !== false, results }: Features): Required<Features> {
  return { code, search, results: results ?? (search !== false || code !== false) };
}
