// When a tool is renamed, updates the descriptions and instructions that mention it.
import { isObject, type JsonObject } from '../model/json.js';

// Words joined as in `get_file`, `files.read` or `repos/list`. Plain words, which are most of any text, are skipped.
const NAME = /(?<![\w-])(?![A-Za-z][a-z]*(?![./]?[\w-]))[\w-]+(?:[./][\w-]+)*/;
// `GET /list_users` names an endpoint, not a tool, so it is never renamed.
const PATH = /(?<![^\s`'"(:])\/[\w{/]\S*/;
const PATH_OR_NAME = new RegExp(`${PATH.source}|${NAME.source}`, 'g');
const SEVERAL_WORDS = /\w[_./-]+\w|[a-z\d][A-Z]/;
/** These keywords hold data. A key called "description" in there is not a description. */
const VALUES = new Set(['const', 'default', 'enum', 'examples']);
const SCHEMAS_BY_NAME = new Set(['properties', 'patternProperties', '$defs', 'definitions']);

/** Gives the name that clients see for one that the plugin gave, if they differ. */
export type Rename = (name: string) => string | undefined;

/** The text with each mention of a renamed entry replaced. A name of one word is too likely to be just that word. */
export function renameInText(text: string, rename: Rename): string {
  const listedName = (name: string) => (SEVERAL_WORDS.test(name) ? rename(name) : undefined);
  return text.replace(PATH_OR_NAME, (name) => {
    if (name.startsWith('/')) return name;
    // `get_a/get_b` names two.
    return (
      listedName(name) ??
      (name.includes('/') ? name.replace(/[^/]+/g, (part) => listedName(part) ?? part) : name)
    );
  });
}

/** The same for every description within a schema or a prompt's arguments. What does not change is not copied. */
export function renameInDescriptions<T>(node: T, rename: Rename, isByName = false): T {
  if (typeof node !== 'object' || node === null) return node;
  let copy: JsonObject | undefined;
  for (const key of Object.keys(node)) {
    const child: unknown = node[key as keyof T];
    if ((typeof child !== 'object' && key !== 'description') || (!isByName && VALUES.has(key))) continue;
    const renamed =
      key === 'description' && typeof child === 'string'
        ? renameInText(child, rename)
        : renameInDescriptions(child, rename, !isByName && SCHEMAS_BY_NAME.has(key));
    if (renamed === child) continue;
    copy ??= isObject(node) ? { ...node } : ([...(node as unknown[])] as unknown as JsonObject);
    copy[key] = renamed;
  }
  return (copy ?? node) as T;
}
