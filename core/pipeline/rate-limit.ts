// The stage that applies limits.callsPerMinute.
import type { Sender } from '../model/invocation.js';
import { Failure } from '../model/outcome.js';
import type { PipelineHost } from './host.js';
import type { Stage } from './run.js';

export const rateLimit: Stage = ({ host, invocation: { sender, resume, task }, wait }, next) => {
  if (!host.limiter || sender.screened || resume || task || wait) return next();
  return countCalls(host, sender, 1).then((failure): ReturnType<Stage> => failure ?? next());
};

/** Counts calls against the sender's minute, and refuses them if they are too many. */
export async function countCalls(
  { limiter }: PipelineHost,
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
