import { randomUUID } from 'node:crypto';
import { maskText } from '../audit/mask.js';
import type { Subscription } from '../model/entry.js';
import type { Sender } from '../model/invocation.js';
import { Failure } from '../model/outcome.js';
import { within } from '../time/deadline.js';
import { TimeoutError } from './deadline.js';
import { toFailure } from './failures.js';
import type { Facilities } from './run.js';
import { lackOfScopes } from './scopes.js';

const METHOD = 'resources/subscribe';

/** Checks that the sender may follow a resource, and tells its plugin. `signal` ends the subscription. */
export async function subscribe(
  { current: { snapshot, settings }, audit }: Facilities,
  { caller, address }: Sender,
  { uri, sessionId, signal }: Omit<Subscription, 'callerId'>,
): Promise<Failure | undefined> {
  const requestId = randomUUID();
  const about = {
    requestId,
    method: METHOD,
    caller,
    address,
    session: sessionId,
    started: performance.now(),
  };
  const target = snapshot.find(METHOD, { uri }, caller);
  if (target instanceof Failure) {
    audit.record({ ...about, asked: maskText(uri), outcome: target.kind });
    return target;
  }
  const { entry } = target;
  try {
    if (!snapshot.allows(caller, entry)) throw lackOfScopes([entry]);
    if (!entry.subscribe) return undefined;
    await within(
      entry.timeoutMs ?? settings.callMs,
      entry.subscribe({ uri, callerId: caller?.id, sessionId, signal }),
      () => {
        throw new TimeoutError(`Subscribing to ${entry.listing.name} timed out.`);
      },
    );
    return undefined;
  } catch (thrown) {
    const failure = toFailure(
      { entry, settings, invocation: { signal, requestId, params: { uri } } },
      thrown,
    );
    audit.record({ ...about, entry, outcome: failure.kind });
    return failure;
  }
}
