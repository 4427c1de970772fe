import { DownloadBudget } from 'flowforge-mcp';
import { expect, onTestFinished, test } from 'vitest';

const MIB = 2 ** 20;
const chunk = Buffer.alloc(8 * MIB);

/** Begins answers of these sizes, and tells for each whether it is still kept. */
function begin(budget: DownloadBudget, sizes: number[]): () => boolean[] {
  const kept = sizes.map(() => true);
  for (const [index, size] of sizes.entries()) {
    const download = budget.open(chunk.length, () => {
      kept[index] = false;
    });
    onTestFinished(() => download.clear());
    download.add(chunk.subarray(0, size));
  }
  return () => kept;
}

test('the source that holds the most gives way, although it came first', () => {
  const heavy = begin(new DownloadBudget(10 * MIB), [4 * MIB, 3 * MIB, 2 * MIB]);
  const light = begin(new DownloadBudget(10 * MIB), [5 * MIB]);

  expect([heavy(), light()]).toEqual([[false, true, true], [true]]);
});

test('answers of up to 1 MiB have a reserve, which is bounded too', () => {
  const kept = begin(new DownloadBudget(MIB), Array(500).fill(MIB));

  expect(kept().filter(Boolean)).toHaveLength(129);
  expect(begin(new DownloadBudget(MIB), [64 * 1024])()).toEqual([true]);
});
