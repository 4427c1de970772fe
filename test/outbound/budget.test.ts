import { brotliCompressSync, constants } from 'node:zlib';
import { DownloadBudget, sendRequest } from 'flowforge-mcp';
import { expect, onTestFinished, test } from 'vitest';
import { answer, startApi } from '../plugins/openapi/support.js';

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

test("a Brotli decoder's window counts before it is made, unless the answer is short or alone", async () => {
  const params = { [constants.BROTLI_PARAM_QUALITY]: 2, [constants.BROTLI_PARAM_LGWIN]: 24 };
  const api = await startApi(({ url }, response) => {
    const body = brotliCompressSync(Buffer.alloc(Number(url.slice(1)), 'x'), { params });
    response.writeHead(200, { 'content-encoding': 'br' }).end(body);
  });
  const read = async (size: number, limit: number) =>
    (await sendRequest(`${api.url}/${size}`)).read(limit, new DownloadBudget(10 * MIB));

  expect((await read(20 * MIB, 20 * MIB)).length).toBe(20 * MIB);
  const other = begin(new DownloadBudget(10 * MIB), [2 * MIB]);
  await expect(read(20 * MIB, 100)).rejects.toMatchObject({ code: 'NO_ROOM' });
  expect((await read(1000, 1000)).length).toBe(1000);
  expect(other()).toEqual([true]);
});

test("a failure's body counts too", async () => {
  const api = await startApi(answer('x'.repeat(4 * MIB), 500));
  const read = async () => (await sendRequest(api.url)).readStart(3 * MIB, new DownloadBudget(2 * MIB));

  expect((await read()).length).toBe(3 * MIB);
  const other = begin(new DownloadBudget(2 * MIB), [MIB]);
  expect([(await read()).length, other()]).toEqual([0, [true]]);
});
