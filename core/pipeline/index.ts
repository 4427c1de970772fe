// The pipeline's entry point: looks a request up, and takes it through the stages.
import type { NestedCallOptions } from '../authoring/catalog.js';
import { isToolError } from '../authoring/errors.js';
import { type Entry, rememberedOf } from '../model/entry.js';
import { sharedFrozenCopy } from '../model/frozen.js';
import type { Invocation } from '../model/invocation.js';
import { preview } from '../model/json.js';
import { awaitsAnswer, CODES, Failure, LOOK_AGAIN, type Outcome } from '../model/outcome.js';
import { conclude } from './conclude.js';
import { RunContext } from './context.js';
import type { PipelineHost } from './host.js';
import { prepareCall, startForNestedCall } from './prepare.js';
import { awaitFirstListing } from './refresh.js';
import { type EarlierWaits, Run, type Stage } from './run.js';
import { STAGES } from './stages.js';
import { withSuggestion } from './suggestion.js';

/** Finds the entry that an invocation names and takes it through the stages. Rejects only for a fault in `check`. */
export async function invoke(
  host: PipelineHost,
  invocation: Invocation,
  check?: NestedCallOptions['check'],
  isRepeat = false,
  before?: EarlierWaits,
): Promise<Outcome> {
  const { id, method, params, sender } = invocation;
  if (host.onDemand && invocation.parent) await startForNestedCall(host, invocation);
  if (host.current.snapshotFor(sender).hasAudiences) await prepareCall(host, invocation);
  const snapshot = host.current.snapshotFor(sender);
  // The lookup that `screen` made can be used once, and only if the snapshot is still the same.
  const screened = sender.screened?.snapshot === snapshot ? sender.screened.targets.get(id) : undefined;
  sender.screened?.targets.delete(id);
  sender.isAudited = true;
  const found = screened ?? host.links.find(snapshot, method, params, sender);
  const isChecked = check && !(found instanceof Failure) && snapshot.allows(sender.caller, found.entry);
  const target = (isChecked && !rememberedOf(found.entry) && refusalBy(check, found.entry)) || found;
  if (target instanceof Failure) {
    const waited = target.kind === 'not_found' && (await awaitFirstListing(host, invocation, target, before));
    if (waited) return invoke(host, invocation, check, isRepeat, waited);
    host.audit.record(invocation, target);
    return method === 'tools/call' ? withSuggestion(target, params.name, host.current, sender) : target;
  }
  const run = new Run(invocation, target, host, screened !== undefined, before);
  const outcome = await pass(run);
  if (outcome === LOOK_AGAIN)
    return invoke(host, invocation, check, isRepeat, {
      ...before,
      wait: run.wait,
      hostProgress: run.notices.hostProgress,
    });
  if (!target.isStandIn || outcome.type !== 'result' || outcome.result.isError) return outcome;
  // The stand-in has had the caller's tools published, and the call itself has yet to run.
  return isRepeat
    ? new Failure('not_found', `Unknown tool ${preview(params.name)}.`, { code: CODES.invalidParams })
    : invoke(host, invocation, check, true);
}

function refusalBy(check: NonNullable<NestedCallOptions['check']>, { listing }: Entry): Failure | undefined {
  try {
    check(sharedFrozenCopy(listing));
    return undefined;
  } catch (thrown) {
    if (!isToolError(thrown)) throw thrown;
    const kind = Object(thrown).status === 403 ? 'forbidden' : 'invalid_arguments';
    return new Failure(kind, thrown.message, { asked: listing.name });
  }
}

/** Takes a run through the stages. Its plugins are not stopped meanwhile. Never rejects. */
export async function pass(run: Run, stages = STAGES): Promise<Outcome> {
  const { calls } = run.host.current;
  const ownCalls = run.entry.owner.calls;
  run.ctx = new RunContext(run);
  calls.begin();
  ownCalls?.begin();
  try {
    const outcome = await advance(run, stages, 0);
    // A task has taken the call over.
    if (outcome.type !== 'task') run.close(awaitsAnswer(outcome));
    return outcome;
  } finally {
    ownCalls?.end();
    calls.end();
  }
}

function advance(run: Run, stages: readonly Stage[], index: number): Promise<Outcome> {
  let later: Promise<Outcome> | undefined;
  const next = () => {
    later = advance(run, stages, index + 1);
    return later;
  };
  try {
    const stage = stages[index];
    if (!stage) throw new Error('The last stage must give an outcome.');
    const outcome = stage(run, next);
    // Most stages only pass a call on, which then costs no promise.
    return later === outcome ? later : Promise.resolve(outcome).catch((thrown) => conclude(run, thrown));
  } catch (thrown) {
    return conclude(run, thrown);
  }
}
