import { expect, onTestFinished, test } from 'vitest';
import { VectorCache } from '../../../plugins/search/embeddings/cache.js';
import { createPostgres } from '../../examples/postgres.js';
import { KEY, open } from '../../store/open.js';
import { recordingLog } from '../../support/auth/log.js';

test('vectors are cached, replaced and trimmed in PostgreSQL', async () => {
  const server = await createPostgres('select 1');
  await server.start();
  onTestFinished(() => server.remove());
  const { log, lines } = recordingLog();
  const cache = new VectorCache(await open({ store: server.url, storeKey: KEY }), 'model', log, 0);

  for (const value of [1, 0.5]) await cache.write(new Map([['a', Float32Array.of(value, -1)]]));
  await cache.trim(1);
  expect(await cache.read(['a', 'b'])).toEqual(new Map([['a', Float32Array.of(0.5, -1)]]));
  await cache.trim(0);
  expect((await cache.read(['a'])).size).toBe(0);
  expect(lines).toEqual([]);
});
