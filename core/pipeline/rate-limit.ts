// The stage that applies limits.callsPerMinute.
import type { Sender } from '../model/invocation.js';
import { Failure } from '../model/outcome.js';
import type { Facilities, Stage } from './run.js';

export const rateLimit: Stage = ({ facilities, invocation: { sender, resume, task } }, next) => {
  if (!facilities.limiter || sender.screened || resume || task) return next();
  return countCalls(facilities, sender, 1).then((failure): ReturnType<Stage> => failure ?? next());
};

/** Counts calls against the sender's minute, and refuses them if they are too many. */
export async function countCalls(
  { limiter }: Facilities,
  { caller, address }: Sender,
  calls: number,
): Promise<Failure | undefined> {
  const seconds = await limiter?.take(caller?.id ?? address ?? 'anonymous', calls);
  if (seconds === undefined) return undefined;
  return new Failure('rate_limited', `Too many calls (limits.callsPerMinute). Try again in ${seconds} s.`, {
    status: 429,
    headers: { 'retry-after': String(seconds) },
  });
}
