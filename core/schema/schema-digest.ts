// A digest of what a tool's input schema allows.

import { digest } from '../model/digest.js';
import type { Entry } from '../model/entry.js';
import { isObject } from '../model/json.js';
import { perObject } from '../model/memoize.js';
import { placeholdersIn } from '../model/personal.js';

/** Changes whenever the entry's input schema does, as it is listed or as its plugin gave it, but for its wording. */
export const schemaDigestOf: (entry: Pick<Entry, 'input' | 'original'>) => string = perObject((entry) => {
  const { advertised, fixed = [] } = entry.input;
  // A caller may lack a claim that a fixed value needs. The values themselves may be secrets.
  const claims = placeholdersIn(fixed.map(([, value]) => value));
  return digest(withoutWording([advertised, entry.original.inputSchema, ...claims])).slice(0, 16);
});

/** A parameter that is called `title` stays, as its schema is no text. So does all of a value in the schema. */
function withoutWording(schema: unknown): unknown {
  if (Array.isArray(schema)) return schema.map(withoutWording);
  if (!isObject(schema)) return schema;
  const isWording = ([key, value]: [string, unknown]) =>
    key === 'examples'
      ? Array.isArray(value)
      : typeof value === 'string' && ['title', 'description'].includes(key);
  return Object.fromEntries(
    Object.entries(schema)
      .filter((field) => !isWording(field))
      .map(([key, value]) => [
        key,
        ['const', 'enum', 'default'].includes(key) ? value : withoutWording(value),
      ]),
  );
}
