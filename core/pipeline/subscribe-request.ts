// The steps of subscribing to one resource. Each audits its own failure.
import { randomUUID } from 'node:crypto';
import type { AuditOutcome } from '../model/audit-line.js';
import { clientIdOf } from '../model/caller.js';
import { type Sender, silentInvocation } from '../model/invocation.js';
import { Failure, LOOK_AGAIN } from '../model/outcome.js';
import type { Target } from '../model/snapshot.js';
import { bothMasks, Secrets } from '../secrets/secrets.js';
import { within } from '../time/deadline.js';
import { afterCall } from './after-call.js';
import { nameOf } from './audit.js';
import { TimeoutError } from './deadline.js';
import { toFailure } from './failures.js';
import type { PipelineHost } from './host.js';
import { pass } from './index.js';
import { refresh } from './refresh.js';
import { Run } from './run.js';
import { lackOfScopes } from './scopes.js';
import { SUBSCRIPTION_STAGES } from './stages.js';

const METHOD = 'resources/subscribe';

/** One client's subscription to one resource. */
export interface Subscriber {
  readonly uri: string;
  /** Its `caller` is read anew for each notice, as a session's token may be refreshed. */
  readonly sender: Sender;
  readonly sessionId: string | undefined;
  readonly clientName?: string;
  /** Ends the subscription. */
  readonly signal: AbortSignal;
  /** Tells the client that the resource has changed. */
  notify(): void;
}

export class SubscribeRequest {
  private readonly run: Run;
  private readonly started = performance.now();
  private readonly secrets = new Secrets();

  constructor(
    host: PipelineHost,
    private readonly subscriber: Subscriber,
    private readonly target: Target,
    private readonly signal: AbortSignal,
    /** The request that has waited for a listing. */
    before?: SubscribeRequest,
  ) {
    this.run = new Run(
      silentInvocation({ ...requestOf(subscriber), signal }),
      target,
      host,
      true,
      before?.run,
    );
  }

  /** Has the remembered listing of its entry replaced. */
  async refresh(): Promise<Failure | undefined> {
    const outcome = await pass(this.run, [refresh]);
    return outcome !== LOOK_AGAIN && outcome instanceof Failure ? this.audited(outcome) : undefined;
  }

  async askHooks(): Promise<Failure | undefined> {
    const outcome = await pass(this.run, SUBSCRIPTION_STAGES);
    return outcome instanceof Failure ? this.audited(outcome, nameOf(outcome, this.run)) : undefined;
  }

  async callPlugin(updated: () => void): Promise<Failure | undefined> {
    const { subscriber, secrets, signal } = this;
    const { entry, uri = subscriber.uri } = this.target;
    const { settings, invocation } = this.run;
    const { sender, sessionId, clientName } = subscriber;
    const { subscribe, listing, timeoutMs = settings.callMs } = entry;
    try {
      const subscribing = subscribe?.({
        uri,
        signal,
        secrets,
        sessionId,
        callerId: sender.caller?.id,
        tokenInfo: sender.caller?.tokenInfo,
        profile: sender.profile,
        clientId: clientIdOf(sender, sessionId, clientName),
        updated: () => void (signal.aborted || updated()),
      });
      await within(timeoutMs, subscribing, () => {
        throw new TimeoutError(`Subscribing to ${listing.name} timed out.`);
      });
      return undefined;
    } catch (thrown) {
      return this.audited(toFailure({ entry, settings, invocation, callSecrets: secrets }, thrown));
    }
  }

  /** A plugin's error reaches a client only through the `afterCall` hooks. They cannot make it a success. */
  async throughHooks(failure: Failure): Promise<Failure> {
    // This request's own run may have been aborted.
    const { run } = new SubscribeRequest(this.run.host, this.subscriber, this.target, this.subscriber.signal);
    const outcome = await pass(run, [() => afterCall(run, failure)]);
    return outcome instanceof Failure ? outcome : new Failure(failure.kind, 'Subscribing failed.');
  }

  private audited(failure: Failure, name: AuditOutcome = failure.kind): Failure {
    const { host, entry, invocation, wait, callSecrets } = this.run;
    host.audit.record(invocation, name, {
      entry,
      started: wait?.started ?? this.started,
      error: failure.details.cause ?? failure.message,
      secrets: bothMasks(this.secrets, callSecrets),
    });
    return failure;
  }
}

export function allowedTarget(host: PipelineHost, subscriber: Subscriber): Target | Failure {
  const { sender } = subscriber;
  const target = find(host, subscriber);
  const isBarred =
    !(target instanceof Failure) && !host.current.snapshotFor(sender).allows(sender.caller, target.entry);
  return isBarred ? lackOfScopes([target.entry]) : target;
}

/** For a refusal by `allowedTarget`. */
export function auditRefusal(host: PipelineHost, subscriber: Subscriber, refusal: Failure): Failure {
  const found = find(host, subscriber);
  const entry = found instanceof Failure ? undefined : found.entry;
  host.audit.record(requestOf(subscriber), refusal.kind, { entry, error: refusal.message });
  return refusal;
}

function find({ links, current }: PipelineHost, { uri, sender }: Subscriber): Target | Failure {
  return links.find(current.snapshotFor(sender), METHOD, { uri }, sender);
}

function requestOf({ uri, sender, sessionId, clientName }: Subscriber) {
  return { requestId: randomUUID(), method: METHOD, params: { uri }, sender, sessionId, clientName };
}
