import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { poolLimitsOf } from '../../../plugins/mount/options.js';
import { optionsSchema } from '../../../plugins/mount/options-schema.js';
import { ClientPool, type Pooled } from '../../../plugins/mount/upstream/client-pool.js';

const CLOSE_MS = 100;

beforeEach(() => void vi.useFakeTimers());
afterEach(() => void vi.useRealTimers());

/** A pool whose connections are alive from their first lease until they have closed, which takes a while. */
function poolOf(maxCallers: number) {
  const pool = new ClientPool({ maxCallers, idleMs: 60_000, queueMs: 5000, maxSubscribers: 0 });
  const alive = new Set<Pooled>();
  const take = async (caller: string, version = '', signal?: AbortSignal) => {
    const made: Pooled = {
      version,
      close: () => new Promise((done) => setTimeout(done, CLOSE_MS)).then(() => void alive.delete(made)),
    };
    const lease = await pool.take(caller, version, () => made, signal);
    alive.add(lease.connection);
    return lease;
  };
  return { pool, alive, take };
}

const outcomeOf = (taking: Promise<unknown>) =>
  taking.then(
    () => 'served',
    ({ message }) => message,
  );

test('300 first calls never have more connections alive than the limit, those that are closing included', async () => {
  const { alive, take } = poolOf(20);
  const served: number[] = [];
  let most = 0;
  for (let caller = 0; caller < 300; caller++)
    void take(String(caller)).then(({ release }) => {
      served.push(caller);
      most = Math.max(most, alive.size);
      setTimeout(release, caller % 7);
    });
  await vi.advanceTimersByTimeAsync(4000);

  expect(served).toEqual([...Array(300).keys()]);
  expect([most, alive.size]).toEqual([20, 20]);
  await vi.advanceTimersByTimeAsync(60_000);
  expect(alive.size).toBe(0);
});

test('only the longest idle connection makes room', async () => {
  const { alive, take } = poolOf(2);
  const [ann, bob] = [await take('ann'), await take('bob')];
  for (const lease of [ann, bob, await take('ann')]) lease.release();
  void take('eve');
  await vi.advanceTimersByTimeAsync(CLOSE_MS);

  expect([alive.has(ann.connection), alive.has(bob.connection), alive.size]).toEqual([true, false, 2]);
});

test('a replaced connection keeps its slot until its calls end', async () => {
  const { alive, take } = poolOf(1);
  const old = await take('ann', 'old');
  void take('ann', 'new');
  await vi.advanceTimersByTimeAsync(1000);
  expect([...alive]).toMatchObject([{ version: 'old' }]);

  old.release();
  await vi.advanceTimersByTimeAsync(CLOSE_MS);
  expect([...alive]).toMatchObject([{ version: 'new' }]);
});

test('a wait ends at queueMs, at a cancel or when the host stops, and the queue is bounded', async () => {
  const { pool, alive, take } = poolOf(1);
  await take('busy');
  const cancel = new AbortController();
  const cancelled = outcomeOf(take('ann', '', cancel.signal));
  const late = Array.from({ length: 999 }, (_, caller) => outcomeOf(take(String(caller))));

  expect(await outcomeOf(take('one too many'))).toContain('maxCallers');
  cancel.abort();
  expect(await cancelled).toBe('the call was cancelled');
  await vi.advanceTimersByTimeAsync(5000);
  expect(await late[0]).toBe('1 callers are using it (maxCallers). Try again later');
  const waiting = outcomeOf(take('bob'));
  await Promise.all([pool.close(), vi.advanceTimersByTimeAsync(CLOSE_MS)]);
  expect([await waiting, alive.size]).toEqual(['the host has closed the connection', 0]);
});

test.each([
  [{ command: 'x' }, false, { maxCallers: 100, idleMs: 600_000, maxSubscribers: 100 }],
  [{ command: 'x' }, true, { maxCallers: 20, idleMs: 120_000, maxSubscribers: 10 }],
  [{ url: 'https://example.com' }, true, { maxCallers: 500, idleMs: 300_000 }],
  [{ command: 'x', maxCallers: 5, idleMs: 6, queueMs: 7 }, true, { maxCallers: 5, idleMs: 6, queueMs: 7 }],
])('the limits of %j, personal: %s', (entry, isPersonal, limits) => {
  expect(poolLimitsOf(optionsSchema.parse(entry), isPersonal)).toMatchObject(limits);
});
