// How a call with questions goes on from one round to the next: by the protocol's state, by a task's, or by a token.

import { ToolError } from '../authoring/errors.js';
import { digest } from '../model/digest.js';
import type { History } from '../model/history.js';
import { ANSWER_SECONDS, isModern } from '../model/invocation.js';
import type { JsonObject } from '../model/json.js';
import type { InputRequest } from '../model/mcp.js';
import { CODES, Failure } from '../model/outcome.js';
import { isConfirmation } from './answers.js';
import { describeNestedCalls } from './nested-counts.js';
import type { Resumption } from './questions.js';
import type { Run } from './run.js';

const TOKEN_MS = 5 * 60_000;

interface TokenPayload extends History {
  /** A digest of the caller, the profile, the tool and the arguments that it is for. */
  readonly confirms: string;
  readonly expires: number;
  readonly hadBadToken?: boolean;
}

/** Whether this request may go on from an earlier round. */
export function hasEarlierRounds(run: Run): boolean {
  const { invocation, confirmationToken } = run;
  return (invocation.resume ?? invocation.task ?? confirmationToken ?? tokenInText(run)) !== undefined;
}

export async function earlierRounds(run: Run): Promise<Resumption | undefined> {
  const { resume, revision, task, parent } = run.invocation;
  // A task's history never leaves the host, so nobody can replay it.
  if (task) return { history: task.history, isFirstUse: async () => true };
  const token = resume ? undefined : await fromToken(run);
  const history = token ?? (await resume?.());
  if (!history && resume) throw staleState();
  if (!history) return undefined;
  // Nor does the state of a 2025 call, or of a nested call.
  let claimed = resume && (parent || !isModern(revision)) ? Promise.resolve(true) : undefined;
  const isFirstUse = () => {
    claimed ??= run.host.claims.claim(history.claimId ?? digest(history), ANSWER_SECONDS * 1000);
    return claimed;
  };
  if (token?.hadBadToken) run.hasBadToken = true;
  return { history, isFirstUse };
}

/** Whether the operator has allowed `askThroughModel`, and a plain yes answers every question. */
export function mayAskThroughModel(
  { settings, entry, invocation }: Run,
  questions: ReadonlyMap<string, InputRequest>,
): boolean {
  if (invocation.parent?.canAsk === false) return false;
  return settings.confirmByToken && entry.kind === 'tool' && [...questions.values()].every(isConfirmation);
}

/** For a client that cannot be asked: a result that has the model put the question, with a token that stands for a yes. */
export async function askThroughModel(
  run: Run,
  questions: ReadonlyMap<string, InputRequest>,
  history: History,
): Promise<JsonObject> {
  const messages = [...questions.values()].map(({ params }) => (params as JsonObject).message);
  const yes = { action: 'accept', content: { confirm: true } };
  const rounds = Object.entries(history.transcript).map(([key, round]) => [
    key,
    questions.has(key) ? { ...round, answer: yes } : round,
  ]);
  const payload: TokenPayload = {
    ...history,
    transcript: Object.fromEntries(rounds),
    confirms: subjectOf(run),
    expires: Date.now() + TOKEN_MS,
    hadBadToken: run.hasBadToken || undefined,
  };
  const text =
    `${describeState(run, history)} Ask the user this:\n\n${messages.join('\n\n')}\n\n` +
    `Only if they agree, call it again within ${TOKEN_MS / 60_000} minutes with the same arguments and this one more:\n` +
    `confirmation_token: ${await run.host.signer.sign(payload)}`;
  return { content: [{ type: 'text', text }], isError: true };
}

function describeState(run: Run, { isSuspended }: History): string {
  const { name } = run.entry.listing;
  if (!isSuspended) {
    const doubt = run.hasBadToken
      ? ' The token was not valid: if it was mistyped, send the right one instead.'
      : '';
    return `${name} has not gone ahead: it needs the user's consent.${doubt}`;
  }
  const calls = describeNestedCalls(run.ctx.call.signal, 'succeeded');
  const running = describeNestedCalls(run.ctx.call.signal, 'running');
  const done = calls
    ? `These calls have already run, and stay done even if the user says no: ${calls}.`
    : 'What it has done so far stays done.';
  const ongoing = running && ` These calls are still running, and a no does not stop them: ${running}.`;
  return `${name} is paused: it needs the user's consent to go on. ${done}${ongoing} Without the token, it would start again from the top.`;
}

/** A token that is wrong, old or for other arguments counts as none, unless the call is one that pauses. */
async function fromToken(run: Run): Promise<TokenPayload | undefined> {
  const { confirmationToken, invocation, entry, host } = run;
  const token = String(confirmationToken ?? tokenInText(run));
  const payload = (await host.signer.verify(token)) as TokenPayload | undefined;
  if (payload?.isSuspended && (invocation.parent || !confirmationToken))
    throw misplacedToken(entry.listing.name);
  if (!confirmationToken) return undefined;
  const isForThisCall = payload?.confirms === subjectOf(run);
  if (isForThisCall && payload.expires > Date.now()) return payload;
  if (payload?.isSuspended) throw badToken();
  // Only its handler can tell whether this call pauses, so `ctx.waitForAnswers()` refuses it then.
  if (!isForThisCall || payload.hadBadToken) run.hasBadToken = true;
  return undefined;
}

/** A model may write the token into its script, which would then start again and repeat its writes. */
function tokenInText({ settings, sent }: Run): string | undefined {
  if (!settings.confirmByToken) return undefined;
  const texts = Object.values(sent).filter((value) => typeof value === 'string');
  return texts.map((text) => /confirmation_token\W{1,9}([\w.-]+)/.exec(text)?.[1]).find(Boolean);
}

function subjectOf({ invocation, entry, sent }: Run): string {
  const { caller, profile } = invocation.sender;
  return digest([caller?.id, entry.listing.name, sent, ...(profile ? [profile] : [])]);
}

export function badToken(): ToolError {
  return new ToolError(
    'This confirmation_token is mistyped, too old or for other arguments, so this call was not run. Part of the call that gave it may have run. ' +
      'To go on with that call, send its token and arguments exactly as they were. If that fails, check what was done, and call without a token for the rest.',
  );
}

function misplacedToken(name: string): ToolError {
  return new ToolError(
    `${name} was not run: this confirmation_token belongs on the paused call that gave it, such as run_code, and not inside a script or another argument. ` +
      'Send that call again with its arguments exactly as they were, and confirmation_token beside them.',
  );
}

function staleState(): Failure {
  const message =
    'This requestState has expired or belongs to another call. Call again without it, but first check what was done: part of the call may have run.';
  return new Failure('invalid_arguments', message, {
    code: CODES.invalidParams,
    data: { reason: 'invalid_request_state' },
  });
}
