// Clients' subscriptions to resources.
import { type Entry, rememberedOf } from '../model/entry.js';
import type { Hooks } from '../model/hooks.js';
import { Failure } from '../model/outcome.js';
import type { Target } from '../model/snapshot.js';
import { normalizeUri } from '../schema/uri.js';
import { whileAccepted } from './gate.js';
import type { PipelineHost } from './host.js';
import { allowedTarget, auditRefusal, SubscribeRequest, type Subscriber } from './subscribe-request.js';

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
  async subscribe(subscriber: Subscriber, before?: SubscribeRequest): Promise<Failure | undefined> {
    const target = allowedTarget(this.host, subscriber);
    if (target instanceof Failure) return auditRefusal(this.host, subscriber, target);
    const request = new SubscribeRequest(this.host, subscriber, target, subscriber.signal, before);
    let failure: Failure | undefined;
    if (rememberedOf(target.entry)) {
      failure = await request.refresh();
      if (!failure) return this.subscribe(subscriber, request);
    } else if (this.add(subscriber)) failure = await this.bind(subscriber, target);
    return failure && request.throughHooks(failure);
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
    const target = allowedTarget(this.host, subscriber);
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
    void new SubscribeRequest(this.host, subscriber, target, subscriber.signal).refresh();
  }

  private async bind(subscriber: Subscriber, target: Target): Promise<Failure | undefined> {
    const hooks = this.host.current.settingsFor(subscriber.sender).hooks.beforeCall;
    const { subscribe } = target.entry;
    if (!subscribe && hooks.length === 0) return void this.unbind(subscriber);
    const earlier = this.bindings.get(subscriber);
    const ending = new AbortController();
    const binding: Binding = { subscribe, hooks, ending, isBarred: hooks.length > 0 };
    this.bindings.set(subscriber, binding);
    const request = new SubscribeRequest(this.host, subscriber, target, ending.signal);
    try {
      if (binding.isBarred) {
        const refusal = await request.askHooks();
        if (refusal) return refusal;
        binding.isBarred = false;
        if (binding.hasMissed) this.deliver(subscriber);
      }
      const failure = await request.callPlugin(() => this.deliver(subscriber));
      binding.isBarred = failure?.kind === 'invalid_arguments';
      return failure;
    } finally {
      // The old binding ends only after the new one exists, so that a mounted server is not unsubscribed from in between.
      earlier?.ending.abort();
    }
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
      const isAllowed = isOpen || !(allowedTarget(this.host, subscriber) instanceof Failure);
      // A URI may have come to mean a resource, as by a link, since the hooks could last be asked.
      if (!this.bindings.has(subscriber) && !signal.aborted) this.rebind(subscriber);
      const binding = this.bindings.get(subscriber);
      if (binding?.isBarred) binding.hasMissed = true;
      else if (isAllowed && !signal.aborted) subscriber.notify();
    });
  }
}
