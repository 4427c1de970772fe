import { RpcError, sizeOf } from 'flowforge-mcp';
import { NoAnswer } from '../no-answer.js';
import { METHOD_NOT_FOUND } from './rpc-peer.js';
import type { Session } from './session.js';

const MOST_PAGES = 10_000;
const MOST_ITEMS = 100_000;

/** By the key that holds a list's items. */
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
  session: Pick<Session, 'offers' | 'request'>,
  name: ListName,
  listBytes: number,
): Promise<unknown[]> {
  const { method, capability } = LISTS[name];
  if (!session.offers(capability)) return [];
  const pages: unknown[][] = [];
  const cursors = new Set<string>();
  let count = 0;
  let size = 0;
  for (let cursor: string | undefined; ; ) {
    const page = await session.request(method, { cursor }).catch((error) => {
      // Servers declare a capability and lack one of its methods, and write "" for "no more".
      if (error instanceof RpcError && (error.code === METHOD_NOT_FOUND || cursor === '')) return undefined;
      throw error;
    });
    const items = page?.[name] ?? [];
    if (!Array.isArray(items))
      throw new NoAnswer('refused', `its answer to ${method} has no list in "${name}"`);
    pages.push(items);
    count += items.length;
    if (pages.length > MOST_PAGES || count > MOST_ITEMS)
      throw new NoAnswer('refused', `its ${method} goes on past ${MOST_PAGES} pages or ${MOST_ITEMS} items`);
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

/** Unknown if an item nests too deep to be measured. That one will be withheld alone, and its page may be large. */
function sizeOfItems(items: readonly unknown[]): number | undefined {
  try {
    return sizeOf(items);
  } catch {
    return undefined;
  }
}
