// Reads all the pages of a server's list of tools, prompts, resources or templates, within limits.
import { RpcError, sizeOf } from 'flowforge-mcp';
import { NoAnswer } from '../no-answer.js';
import { METHOD_NOT_FOUND } from './rpc-peer.js';
import type { UpstreamSession } from './session.js';

const MAX_PAGES = 10_000;
const MAX_ITEMS = 100_000;

/** Each list, by the field of the result that holds its items. */
export const LISTS = {
  tools: { method: 'tools/list', capability: 'tools' },
  prompts: { method: 'prompts/list', capability: 'prompts' },
  resources: { method: 'resources/list', capability: 'resources' },
  resourceTemplates: { method: 'resources/templates/list', capability: 'resources' },
} as const;

export type ListName = keyof typeof LISTS;

export const LIST_NAMES = Object.keys(LISTS) as ListName[];

/** Every item of every page, unchecked. A cursor that comes a second time ends the list. */
export async function readList(
  session: Pick<UpstreamSession, 'supports' | 'request'>,
  name: ListName,
  listBytes: number,
): Promise<unknown[]> {
  const { method, capability } = LISTS[name];
  if (!session.supports(capability)) return [];
  const pages: unknown[][] = [];
  const cursors = new Set<string>();
  let count = 0;
  let size = 0;
  for (let cursor: string | undefined; ; ) {
    const page = await session.request(method, { cursor }).catch((error) => {
      // Some servers declare a capability but lack one of its methods, and some send the cursor "" to mean "no more".
      if (error instanceof RpcError && (error.code === METHOD_NOT_FOUND || cursor === '')) return undefined;
      throw error;
    });
    const items = page?.[name] ?? [];
    if (!Array.isArray(items))
      throw new NoAnswer('refused', `its answer to ${method} has no list in "${name}"`);
    pages.push(items);
    count += items.length;
    if (pages.length > MAX_PAGES || count > MAX_ITEMS)
      throw new NoAnswer('refused', `its ${method} goes on past ${MAX_PAGES} pages or ${MAX_ITEMS} items`);
    const next = page?.nextCursor;
    // A list of one page is bounded as a message, and need not be measured again.
    if (pages.length > 1 || typeof next === 'string') size += sizeOfItems(items) ?? listBytes / 2;
    if (pages.length > 1 && size > listBytes)
      throw new NoAnswer('refused', `its ${method} goes on past ${listBytes} bytes (limits.listBytes)`);
    if (typeof next !== 'string' || cursors.has(next)) return pages.flat();
    cursors.add(next);
    cursor = next;
  }
}

/** `undefined` if an item nests too deep to measure. That item is withheld later; the caller assumes a large page. */
function sizeOfItems(items: readonly unknown[]): number | undefined {
  try {
    return sizeOf(items);
  } catch {
    return undefined;
  }
}
