// Lets sources publish what a request needs, such as a caller's own entries, before that request is answered.
import { type Caller, hasScopes } from '../model/caller.js';
import type { Invocation } from '../model/invocation.js';
import { Failure } from '../model/outcome.js';
import type { Snapshot } from '../model/snapshot.js';
import { within } from '../time/deadline.js';
import type { PipelineHost } from './host.js';

/** A source that takes longer publishes later, and the client is told then. */
const PREPARE_MS = 5000;

/** It never rejects. */
export async function prepare(snapshot: Snapshot, caller: Caller | undefined): Promise<void> {
  if (!caller) return;
  const info = { callerId: caller.id, tokenInfo: caller.tokenInfo };
  // Nothing is started for a caller who lacks the scopes of a whole plugin.
  const pending = snapshot.servedPlugins
    .filter(({ audience, scopes }) => audience?.prepare && hasScopes(caller, scopes))
    .map(async ({ audience }) => audience?.prepare?.(info));
  await within<unknown>(PREPARE_MS, Promise.allSettled(pending), () => {});
}

/** The same before a call, unless it names an entry that the caller already has. A meta tool may name any other. */
export async function prepareCall(
  { current, links }: PipelineHost,
  { method, params, sender }: Invocation,
): Promise<void> {
  const snapshot = current.snapshotFor(sender);
  const found = links.find(snapshot, method, params, sender);
  const isWanting =
    found instanceof Failure ? found.kind === 'not_found' : found.entry.isMeta || found.isStandIn;
  if (isWanting) await prepare(snapshot, sender.caller);
}

/** It never rejects: a plugin that cannot start has been logged, and its tool is unknown. */
export async function startForNestedCall(
  host: PipelineHost,
  { method, params, sender }: Invocation,
): Promise<void> {
  const find = () => host.current.snapshotFor(sender).find(method, params, sender.caller);
  await host.onDemand?.startForCall(String(params.name), find).catch(() => {});
}
