// Gets the tools that `check` judges when it is given --file, --url or a command instead of the plugins.
import { isObject } from '../../model/json.js';
import type { Subject } from '../../rules/index.js';
import { readListingFile } from './file.js';
import { type ListingLimits, listToolsAt, listToolsOf } from './server.js';

export type ListingSource =
  | { readonly file: string }
  /** Each header is `Name: value`. */
  | { readonly url: string; readonly headers: readonly string[] }
  | { readonly command: readonly string[] };

/**
 * The tools of a saved listing or of a running MCP server, however badly formed each is.
 * @throws StartupError when the listing cannot be read, or not within `timeoutMs`.
 */
export async function readListing(source: ListingSource, settings: ListingLimits): Promise<Subject[]> {
  if ('url' in source) return (await listToolsAt(source.url, source.headers, settings)).map(toSubject);
  if ('command' in source) return (await listToolsOf(source.command, settings)).map(toSubject);
  const { tools, locate } = await readListingFile(source.file);
  return tools.map((tool, index) => ({ ...toSubject(tool, index), locate: (param) => locate(index, param) }));
}

/** Takes only the protocol's fields, so a server cannot claim a plugin whose rules are relaxed. */
function toSubject(tool: unknown, index: number): Subject {
  const { name, title, description, inputSchema, outputSchema, annotations } = isObject(tool) ? tool : {};
  return {
    kind: 'tool',
    // No valid name looks like this, so the rule tool-name reports it.
    name: typeof name === 'string' && name ? name : `(unnamed tool ${index + 1})`,
    ...(isObject(tool) && { listing: tool }),
    ...(typeof title === 'string' && { title }),
    ...(typeof description === 'string' && { description }),
    ...(isObject(inputSchema) && { inputSchema }),
    ...(isObject(outputSchema) && { outputSchema }),
    ...(isObject(annotations) && { annotations }),
  };
}
