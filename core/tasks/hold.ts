// How a task that a hook has held waits, and goes on.
import { setTimeout as sleep } from 'node:timers/promises';
import type { Sender } from '../model/invocation.js';
import { Failure, type Hold, holding } from '../model/outcome.js';
import { within } from '../time/deadline.js';
import { QuotaExceeded } from './store.js';

const POLL_MS = 1000;
/** So that a hook cannot keep the host busy with one task. */
const SHORTEST_MS = 50;
const LONGEST_CHECK_MS = 10_000;
const NO_ROOM_MS = 10_000;

/** Resolves when the task should run again, or at once when `signal` aborts. Never rejects. */
export async function waitForHold(
  { ms = POLL_MS, until }: Omit<Hold, 'message'>,
  signal: AbortSignal,
  hasReloaded: () => boolean,
): Promise<void> {
  const end = performance.now() + (ms > SHORTEST_MS ? ms : SHORTEST_MS);
  // A check that fails, as while the store is away, must not end the wait: the hook would then fail too, and deny.
  const check = async () => until?.();
  const isReady = () => within(LONGEST_CHECK_MS, check(), () => false).catch(() => false);
  for (let isLast = false; !isLast; ) {
    const left = end - performance.now();
    await sleep(Math.min(POLL_MS, Math.max(0, left)), undefined, { signal, ref: false }).catch(() => {});
    isLast = left <= POLL_MS || signal.aborted || hasReloaded() || (await isReady()) === true;
  }
}

/** Claims a task whose hooks have let it pass. If it cannot begin now, it goes on waiting, so that no approval is lost. */
export async function resumeHeld(claim: () => Promise<unknown>, recheck: Sender['recheck']): Promise<void> {
  if ((await recheck?.()) === false)
    throw new Failure('forbidden', 'The task was not run: its caller lost access while it waited.');
  const claimed = await claim().catch((error: unknown) => {
    if (!(error instanceof QuotaExceeded)) throw error;
    const message = `Waiting for room for its result (tasks.${error.limit}). Cancel tasks whose results you have.`;
    throw holding(message, { ms: NO_ROOM_MS });
  });
  if (!claimed) throw holding('Waiting to run.');
}
