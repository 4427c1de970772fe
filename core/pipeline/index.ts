// The pipeline's entry point: looks a request up, and takes it through the stages.
import type { Invocation } from '../model/invocation.js';
import { awaitsAnswer, Failure, type Outcome } from '../model/outcome.js';
import { conclude } from './conclude.js';
import { RunContext } from './context.js';
import type { PipelineHost } from './host.js';
import { Run, type Stage } from './run.js';
import { STAGES } from './stages.js';
import { withSuggestion } from './suggestion.js';

/** Finds the entry that an invocation names and takes it through the stages. Never rejects. */
export async function invoke(host: PipelineHost, invocation: Invocation): Promise<Outcome> {
  const { id, method, params, sender } = invocation;
  const { snapshot } = host.current;
  // The lookup that `screen` made can be used once, and only if the snapshot is still the same.
  const screened = sender.screened?.snapshot === snapshot ? sender.screened.targets.get(id) : undefined;
  sender.screened?.targets.delete(id);
  sender.isAudited = true;
  const target = screened ?? host.links.find(snapshot, method, params, sender.caller);
  if (target instanceof Failure) {
    host.audit.record(invocation, target);
    return method === 'tools/call' ? withSuggestion(target, params.name, snapshot, sender.caller) : target;
  }
  return await pass(new Run(invocation, target, host, screened !== undefined));
}

/** Takes a run through the stages. Its plugins are not stopped meanwhile. Never rejects. */
export async function pass(run: Run, stages = STAGES): Promise<Outcome> {
  const { calls } = run.host.current;
  run.ctx = new RunContext(run);
  calls.begin();
  try {
    const outcome = await advance(run, stages, 0);
    // A task has taken the call over.
    if (outcome.type !== 'task') run.close(awaitsAnswer(outcome));
    return outcome;
  } finally {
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
