import type { Subject } from '../../rules/index.js';
import { readFileListing } from './file.js';
import { toSubject } from './subject.js';

export type ListingSource =
  | { readonly file: string }
  /** Each header is `Name: value`. */
  | { readonly url: string; readonly headers: readonly string[] }
  | { readonly command: readonly string[] };

/**
 * The tools of a saved listing or of a running MCP server, however badly formed each is.
 * @throws StartupError when there is no listing to be had, or none within `timeoutMs`.
 */
export async function readListing(source: ListingSource, options: { timeoutMs: number }): Promise<Subject[]> {
  if ('file' in source) return readFileListing(source.file);
  // These load the MCP client, which no other source needs.
  const tools =
    'url' in source
      ? await (await import('./url.js')).listToolsAt(source.url, source.headers, options.timeoutMs)
      : await (await import('./command.js')).listToolsOf(source.command, options.timeoutMs);
  return tools.map(toSubject);
}
