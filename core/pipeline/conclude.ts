// Decides the outcome of a run that has thrown, or that has asked a question which has no answer yet.
import { isModern } from '../model/invocation.js';
import type { ClientCapabilities, InputRequest } from '../model/mcp.js';
import { CODES, Failure, type Outcome } from '../model/outcome.js';
import { isConfirmation } from './answers.js';
import { lackFor } from './capabilities.js';
import { CONSENT_KEY } from './consent.js';
import { toFailure } from './failures.js';
import { questionsToShow } from './notice-hooks.js';
import { askThroughModel, mayAskThroughModel } from './rounds.js';
import type { Run } from './run.js';

/** The outcome of a run that ended by a throw. A question without an answer ends it that way too. */
export async function conclude(run: Run, thrown: unknown): Promise<Outcome> {
  run.end();
  return (await pendingQuestions(run)) ?? toFailure(run, thrown);
}

/** The questions that the client has yet to answer, or why it cannot be asked them. */
export async function pendingQuestions(run: Run): Promise<Outcome | undefined> {
  const questions = run.askedQuestions;
  if (!questions || run.isCompletion || run.isAborted) return undefined;
  const transcript = await questions.settle();
  const { unanswered } = questions;
  if (unanswered.size === 0) return undefined;
  const refusal = refusalToAsk(run, unanswered);
  const shown = refusal && !mayAskThroughModel(run, unanswered) ? refusal : questionsToShow(run, unanswered);
  if (shown instanceof Failure) {
    run.execution?.abort(new DOMException('The client cannot be asked.', 'AbortError'));
    return shown;
  }
  // Before the handler, a question that is no hook's is that of the consent stage or of middleware.
  if (!run.execution || run.isDenied)
    run.waitingHook ??= {
      index: -1,
      questions: [...unanswered.keys()].map((key) => String(transcript[key]?.question)),
    };
  const history = { transcript, ...run.state(), claimId: run.host.claims.newClaimId() };
  // The questions of a nested call are for the outer call to put, in whichever way it can.
  if (!refusal || run.invocation.parent)
    return { type: 'questions', questions: Object.fromEntries(shown), history };
  return { type: 'result', result: await askThroughModel(run, shown, history), isWaiting: true };
}

function refusalToAsk(
  { entry, invocation, settings }: Run,
  questions: ReadonlyMap<string, InputRequest>,
): Failure | undefined {
  const declared = invocation.capabilities();
  const lack: ClientCapabilities | undefined = [...questions.values()]
    .map((question) => lackFor(question, declared))
    .find(Boolean);
  if (!lack) return undefined;
  const need = questions.has(CONSENT_KEY)
    ? `was not run: it needs the user's consent${settings.confirmDestructive ? ' (tools.confirmDestructive)' : ''}`
    : 'has a question for the user';
  const isYesOrNo = [...questions.values()].every(isConfirmation);
  const obstacle =
    invocation.obstacle ??
    `this client cannot be asked (it lacks the ${Object.keys(lack)[0]} capability). Use a client that has it${isYesOrNo ? ', or have the operator set tools.confirmByToken' : ''}.`;
  const message = `${entry.listing.name} ${need}, but ${obstacle}`;
  return isModern(invocation.revision)
    ? new Failure('error', message, { code: CODES.missingCapability, data: { requiredCapabilities: lack } })
    : new Failure('error', message, { code: CODES.internal, isForModel: true });
}
