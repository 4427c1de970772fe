// Spreads a long loop over turns of the event loop.
import { setImmediate } from 'node:timers/promises';

const SLICE_MS = 10;

/** As `items.map(work)`, but lets other requests run every few milliseconds. */
export async function mapInSlices<Item, Result>(
  items: Iterable<Item>,
  work: (item: Item) => Result,
): Promise<Result[]> {
  const results: Result[] = [];
  let end = performance.now() + SLICE_MS;
  for (const item of items) {
    results.push(work(item));
    if (performance.now() < end) continue;
    await setImmediate();
    end = performance.now() + SLICE_MS;
  }
  return results;
}
