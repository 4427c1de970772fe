// Clients' subscriptions to resources.
import { randomUUID } from 'node:crypto';
import type { AuditOutcome } from '../model/audit-line.js';
import { clientIdOf } from '../model/caller.js';
import { type Entry, rememberedOf } from '../model/entry.js';
import type { Hooks } from '../model/hooks.js';
import { type Sender, silentInvocation } from '../model/invocation.js';
import { Failure, LOOK_AGAIN } from '../model/outcome.js';
import type { Target } from '../model/snapshot.js';
import { normalizeUri } from '../schema/uri.js';
import { bothMasks, Secrets } from '../secrets/secrets.js';
import { within } from '../time/deadline.js';
import { afterCall } from './after-call.js';
import { nameOf } from './audit.js';
import { TimeoutError } from './deadline.js';
import { toFailure } from './failures.js';
import { whileAccepted } from './gate.js';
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

/** The hooks and the plugin's `subscribe` that have been called for a subscriber. */
interface Binding {
  readonly subscribe: Entry['subscribe'];
  readonly hooks: Hooks['beforeCall'];
  readonly ending: AbortController;
  /** A hook has not allowed it, or the entry does not take this URI, as when the operator has fixed a variable. */
  isBarred?: boolean;
  /** Whether the resource changed while it was barred. */
  hasMissed?: boolean;
  /** The plugin whose remembered listing has the resource. Nothing is called until that plugin has published anew. */
  readonly waitsFor?: Entry['owner'];
}

/**
 * The subscriptions of all clients, in every era and on every transport. Each follows its resource across reloads
 * and publishes, and each notice is checked against the scopes that the resource has at that moment.
 */
export class Subscriptions {
  /** By normalized URI. */
  private readonly subscribers = new Map<string, Set<Subscriber>>();
  private readonly bindings = new Map<Subscriber, Binding>();
  private isReviewDue = false;

  constructor(private readonly host: PipelineHost) {}

  /** Subscribes, or says why not. After a refusal, the caller must abort the subscriber's signal. */
  async subscribe(subscriber: Subscriber, before?: Run): Promise<Failure | undefined> {
    const target = this.allowedTarget(subscriber);
    if (!(target instanceof Failure)) {
      let failure: Failure | undefined;
      if (rememberedOf(target.entry)) {
        const run = this.runOf(subscriber, target, before);
        failure = await this.refresh(run);
        if (!failure) return this.subscribe(subscriber, run);
      } else if (this.add(subscriber)) failure = await this.bind(subscriber, target);
      return failure && this.throughHooks(subscriber, target, failure);
    }
    const found = this.find(subscriber);
    const entry = found instanceof Failure ? undefined : found.entry;
    this.host.audit.record(requestOf(subscriber), target.kind, { entry, error: target.message });
    return target;
  }

  /** For `subscriptions/listen`, which cannot refuse one URI. One that is not served yet is followed once it is. */
  listen(subscriber: Subscriber): void {
    if (this.add(subscriber)) this.rebind(subscriber, true);
  }

  /** A plugin, on this replica or another, has said that the resource changed. */
  announce(uri: string): void {
    for (const subscriber of this.subscribers.get(normalizeUri(uri)) ?? []) this.deliver(subscriber);
  }

  /** Call it when the snapshot has been replaced. A burst of publishes is reviewed once. */
  review(): void {
    if (this.isReviewDue || this.subscribers.size === 0) return;
    this.isReviewDue = true;
    queueMicrotask(() => {
      this.isReviewDue = false;
      for (const some of this.subscribers.values()) for (const subscriber of some) this.rebind(subscriber);
    });
  }

  private add(subscriber: Subscriber): boolean {
    if (subscriber.signal.aborted) return false;
    const key = normalizeUri(subscriber.uri);
    const others = this.subscribers.get(key) ?? new Set();
    this.subscribers.set(key, others.add(subscriber));
    subscriber.signal.addEventListener('abort', () => {
      others.delete(subscriber);
      if (others.size === 0) this.subscribers.delete(key);
      this.unbind(subscriber);
    });
    return true;
  }

  private rebind(subscriber: Subscriber, isNew = false): void {
    const target = this.allowedTarget(subscriber);
    const bound = this.bindings.get(subscriber);
    const hooks = this.host.current.settingsFor(subscriber.sender).hooks.beforeCall;
    const hasNewHooks = hooks !== bound?.hooks && hooks.length + (bound?.hooks.length ?? 0) > 0;
    if (target instanceof Failure) return void this.unbind(subscriber);
    const { subscribe, owner } = target.entry;
    const isRemembered = rememberedOf(target.entry) !== undefined;
    const hasChanged = bound?.waitsFor
      ? bound.waitsFor !== owner || !isRemembered
      : hasNewHooks || subscribe !== bound?.subscribe;
    if (!hasChanged && !isNew) return;
    if (!isRemembered) return void this.bind(subscriber, target);
    this.unbind(subscriber);
    const ending = new AbortController();
    this.bindings.set(subscriber, { subscribe, hooks, ending, isBarred: true, waitsFor: owner });
    // The fresh listing brings a review, which binds it.
    void this.refresh(this.runOf(subscriber, target));
  }

  /** Has the remembered listing of the run's entry replaced, or says why not. */
  private async refresh(run: Run): Promise<Failure | undefined> {
    const outcome = await pass(run, [refresh]);
    if (outcome === LOOK_AGAIN || !(outcome instanceof Failure)) return undefined;
    const { entry, invocation, wait } = run;
    const error = outcome.details.cause ?? outcome.message;
    this.host.audit.record(invocation, outcome.kind, { entry, started: wait?.started, error });
    return outcome;
  }

  private runOf(subscriber: Subscriber, target: Target, before?: Run): Run {
    const request = silentInvocation({ ...requestOf(subscriber), signal: subscriber.signal });
    return new Run(request, target, this.host, true, before);
  }

  private async bind(subscriber: Subscriber, target: Target): Promise<Failure | undefined> {
    const { entry, uri = subscriber.uri } = target;
    const settings = this.host.current.settingsFor(subscriber.sender);
    const hooks = settings.hooks.beforeCall;
    const { subscribe, listing, timeoutMs } = entry;
    if (!subscribe && hooks.length === 0) return void this.unbind(subscriber);
    const { sender, sessionId, clientName } = subscriber;
    const earlier = this.bindings.get(subscriber);
    const ending = new AbortController();
    const { signal } = ending;
    const binding: Binding = { subscribe, hooks, ending, isBarred: hooks.length > 0 };
    this.bindings.set(subscriber, binding);
    const started = performance.now();
    const secrets = new Secrets();
    const request = silentInvocation({ ...requestOf(subscriber), signal });
    const run = new Run(request, target, this.host, true);
    const record = (name: AuditOutcome, failure: Failure) => {
      const error = failure.details.cause ?? failure.message;
      this.host.audit.record(request, name, {
        entry,
        started,
        error,
        secrets: bothMasks(secrets, run.callSecrets),
      });
    };
    try {
      if (binding.isBarred) {
        const outcome = await pass(run, SUBSCRIPTION_STAGES);
        if (outcome instanceof Failure) {
          record(nameOf(outcome, run), outcome);
          return outcome;
        }
        binding.isBarred = false;
        if (binding.hasMissed) this.deliver(subscriber);
      }
      const subscribing = subscribe?.({
        uri,
        signal,
        secrets,
        sessionId,
        callerId: sender.caller?.id,
        tokenInfo: sender.caller?.tokenInfo,
        profile: sender.profile,
        clientId: clientIdOf(sender, sessionId, clientName),
        updated: () => void (signal.aborted || this.deliver(subscriber)),
      });
      await within(timeoutMs ?? settings.callMs, subscribing, () => {
        throw new TimeoutError(`Subscribing to ${listing.name} timed out.`);
      });
      return undefined;
    } catch (thrown) {
      const failure = toFailure({ entry, settings, invocation: request, callSecrets: secrets }, thrown);
      binding.isBarred = failure.kind === 'invalid_arguments';
      record(failure.kind, failure);
      return failure;
    } finally {
      // The old binding ends only after the new one exists, so that a mounted server is not unsubscribed from in between.
      earlier?.ending.abort();
    }
  }

  /** A plugin's error reaches a client only through the `afterCall` hooks. They cannot make it a success. */
  private async throughHooks(subscriber: Subscriber, target: Target, failure: Failure): Promise<Failure> {
    const outcome = await pass(this.runOf(subscriber, target), [(run) => afterCall(run, failure)]);
    return outcome instanceof Failure ? outcome : new Failure(failure.kind, 'Subscribing failed.');
  }

  private unbind(subscriber: Subscriber): void {
    this.bindings.get(subscriber)?.ending.abort();
    this.bindings.delete(subscriber);
  }

  private deliver(subscriber: Subscriber): void {
    const { sender, signal } = subscriber;
    whileAccepted(sender, () => {
      // Without authentication or a profile there is nothing to guard, so a URI that no resource has is announced too.
      const isOpen = !sender.caller && sender.profile === undefined;
      const isAllowed = isOpen || !(this.allowedTarget(subscriber) instanceof Failure);
      // A URI may have come to mean a resource, as by a link, since the hooks could last be asked.
      if (!this.bindings.has(subscriber) && !signal.aborted) this.rebind(subscriber);
      const binding = this.bindings.get(subscriber);
      if (binding?.isBarred) binding.hasMissed = true;
      else if (isAllowed && !signal.aborted) subscriber.notify();
    });
  }

  private find({ uri, sender }: Subscriber): Target | Failure {
    return this.host.links.find(this.host.current.snapshotFor(sender), METHOD, { uri }, sender);
  }

  private allowedTarget(subscriber: Subscriber): Target | Failure {
    const target = this.find(subscriber);
    const isBarred =
      !(target instanceof Failure) &&
      !this.host.current.snapshotFor(subscriber.sender).allows(subscriber.sender.caller, target.entry);
    return isBarred ? lackOfScopes([target.entry]) : target;
  }
}

function requestOf({ uri, sender, sessionId, clientName }: Subscriber) {
  return { requestId: randomUUID(), method: METHOD, params: { uri }, sender, sessionId, clientName };
}
