// A digest of what a tool's input schema allows.
import { digest } from '../model/digest.js';
import type { Entry } from '../model/entry.js';
import { isObject } from '../model/json.js';
import { placeholdersIn } from '../model/personal.js';

const digests = new WeakMap<object, string>();

/** Changes whenever the entry's input schema does, as it is listed or as its plugin gave it, but for its wording. */
export function schemaDigestOf(entry: Pick<Entry, 'input' | 'original'>): string {
  let known = digests.get(entry);
  if (known === undefined) {
    const { advertised, fixed = [] } = entry.input;
    // A caller may lack a claim that a fixed value needs. The values themselves may be secrets.
    const claims = placeholdersIn(fixed.map(([, value]) => value));
    known = digest(withoutWording([advertised, entry.original.inputSchema, ...claims])).slice(0, 16);
    digests.set(entry, known);
  }
  return known;
}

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
