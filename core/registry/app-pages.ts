// Gives an App's page the scopes of the tools that show it, where the page is a resource of its own, as on a mounted
// server. A page made from a tool's `app` option is in `loader/app.ts`.
import type { Entry } from '../model/entry.js';
import { isObject } from '../model/json.js';
import { normalizeUri } from '../schema/uri.js';
import { uniqueKey } from './name-table.js';

const PAGE_TYPE = /profile=mcp-app|\+skybridge/;

/**
 * The served entries, with each page once for each set of scopes that lets a caller use a tool that names it.
 * A page that no served tool names is left out. With `hasUnseenTools`, the server has tools that never became
 * entries, and any resource that looks like a page may be theirs.
 */
export function withPagesGuarded(
  served: readonly Entry[],
  all: readonly Entry[],
  hasUnseenTools: boolean,
): readonly Entry[] {
  const users = new Map<string, Entry[]>(all.flatMap(pageUrisOf).map((uri) => [uri, []]));
  if (users.size === 0 && !hasUnseenTools) return served;
  for (const tool of served) for (const uri of pageUrisOf(tool)) users.get(uri)?.push(tool);
  return served.flatMap((entry) => {
    if (entry.kind !== 'resource' || entry.template) return entry;
    const tools = users.get(uniqueKey(entry));
    if (!tools) return hasUnseenTools && looksLikePage(entry) ? [] : entry;
    const sets = tools.map(({ scopes }) => [...new Set([...entry.scopes, ...scopes])]);
    const distinct = new Map(sets.map((scopes) => [scopes.toSorted().join('\n'), scopes]));
    return [...distinct.values()].map((scopes) => ({ ...entry, scopes }));
  });
}

function pageUrisOf({ kind, listing: { _meta: meta } }: Entry): string[] {
  if (kind !== 'tool' || !isObject(meta)) return [];
  return [isObject(meta.ui) && meta.ui.resourceUri, meta['ui/resourceUri'], meta['openai/outputTemplate']]
    .filter((uri) => typeof uri === 'string')
    .map(normalizeUri);
}

function looksLikePage({ listing, unlisted, covers, readsLinks }: Entry): boolean {
  const { uri = '', mimeType = '' } = listing;
  return /^ui:/i.test(uri) || PAGE_TYPE.test(mimeType) || (unlisted === true && !covers && !readsLinks);
}
