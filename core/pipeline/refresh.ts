// Has a request wait for a source: to replace its remembered listing before anything judges by it, or to publish its first.
import { ToolError } from '../authoring/errors.js';
import type { Remembered } from '../model/entry.js';
import type { Invocation } from '../model/invocation.js';
import { CODES, Failure, LOOK_AGAIN, type Outcome } from '../model/outcome.js';
import { within } from '../time/deadline.js';
import { bounded, TimeoutError } from './deadline.js';
import { toFailure } from './failures.js';
import { whileAccepted } from './gate.js';
import type { PipelineHost } from './host.js';
import { nextProgress } from './notices.js';
import type { EarlierWaits, Run, Stage } from './run.js';

/** A reload may put another remembered listing in the place of the one that a request has waited for. */
const MAX_REFRESHES = 3;
const NOTICE_MS = 3000;
/** A source limits its own start. This only ends the wait for one that does not. */
export const LONGEST_WAIT_MS: number = 10 * 60_000;

export const refresh: Stage = (run, next) => (run.remembered ? awaitListing(run, run.remembered) : next());

/** Says at once, and then every few seconds, that a plugin is starting. Gives the function that stops it. */
export function announceWait(plugin: string, tell: (message: string) => void): () => void {
  let seconds = 0;
  tell(`Waiting for "${plugin}" to start`);
  const timer = setInterval(() => {
    seconds += NOTICE_MS / 1000;
    tell(`Waiting for "${plugin}" to start (${seconds} s)`);
  }, NOTICE_MS).unref();
  return () => clearInterval(timer);
}

/**
 * Has a request for an unknown name wait for the plugin that may be about to publish it. Gives `undefined` unless the
 * request should be looked up again.
 */
export async function awaitFirstListing(
  { current }: PipelineHost,
  invocation: Invocation,
  { details }: Failure,
  { wait, hostProgress, starts = 0 }: EarlierWaits = {},
): Promise<EarlierWaits | undefined> {
  const { params, sender, signal, parent, task } = invocation;
  const name = details.asked ?? params.name;
  const mayWait = typeof name === 'string' && !task && starts < MAX_REFRESHES;
  // Without a prefix, every mistyped name would wait for it.
  const start = mayWait && current.startsFor(sender, name).find(({ hasPrefix }) => hasPrefix);
  if (!start || signal.aborted) return undefined;
  const stopNotices = announceWait(start.plugin, (message) => {
    if (parent) return parent.onWaiting?.(message);
    const progress = nextProgress(hostProgress);
    hostProgress = progress;
    whileAccepted(sender, () => invocation.emit({ type: 'progress', progress: { message, progress } }));
  });
  const cancelled = new Promise((resolve) => signal.addEventListener('abort', () => resolve(undefined)));
  const started = within<unknown>(LONGEST_WAIT_MS, Promise.race([start.done, cancelled]), () => {});
  parent?.onStarting?.(started);
  await started.finally(stopNotices);
  const isWanted = !signal.aborted && (await sender.recheck?.()) !== false;
  return isWanted ? { wait, hostProgress, starts: starts + 1 } : undefined;
}

async function awaitListing(run: Run, remembered: Remembered): Promise<Outcome> {
  const { entry, host, invocation } = run;
  const { current: before } = host;
  const refreshes = (run.wait?.refreshes ?? 0) + 1;
  run.wait = { started: run.wait?.started ?? performance.now(), refreshes };
  try {
    if (refreshes > MAX_REFRESHES)
      throw new ToolError(`"${entry.owner.name}" has not confirmed that it still has ${entry.listing.name}.`);
    // All the rounds of a 2025 call share one progress token.
    if (invocation.resume) run.notices.hostProgress ??= (await invocation.resume())?.progress;
    const started = bounded(run, async () => remembered.refresh(run.signal), startTimers);
    invocation.parent?.onStarting?.(Promise.allSettled([started]));
    await started;
  } catch (thrown) {
    // A reload may have mended the entry meanwhile.
    const mayRetry = host.current !== before && refreshes < MAX_REFRESHES && !invocation.signal.aborted;
    if (!mayRetry) return notRun(toFailure(run, thrown));
  }
  if ((await invocation.sender.recheck?.()) !== false) return LOOK_AGAIN;
  return notRun(new Failure('forbidden', 'This caller has lost access.', { code: CODES.invalidRequest }));
}

function startTimers(run: Run, stop: (reason: TimeoutError) => void): () => void {
  const { name } = run.entry.owner;
  const stopNotices = announceWait(name, (message) => run.emitWaiting(message));
  const late = () => stop(new TimeoutError(`"${name}" has not started in ${LONGEST_WAIT_MS / 1000} s.`));
  const timeout = setTimeout(late, LONGEST_WAIT_MS);
  return () => {
    stopNotices();
    clearTimeout(timeout);
  };
}

/** Adds to its message that the call did not run, so that a model knows that it is safe to try again. */
export function notRun(failure: Failure): Failure {
  const { kind, message, details } = failure;
  if (kind === 'cancelled' || message.includes('did not run')) return failure;
  return new Failure(kind, `${message} The call did not run.`, { ...details, result: undefined });
}
