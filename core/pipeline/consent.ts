// The stage that asks the user before a call runs.
import { MASK } from '../audit/mask.js';
import { ToolError } from '../authoring/errors.js';
import type { Entry } from '../model/entry.js';
import { parseJson, stringifyJson } from '../model/exact-json.js';
import { clip, type JsonObject } from '../model/json.js';
import { escapeInvisible } from '../rules/text/invisible.js';
import { maskForReview } from './review.js';
import type { Run, Stage } from './run.js';

/** The key of the question that this stage asks. */
export const CONSENT_KEY = 'confirm_destructive';

/** Asks the user if a hook has required it, or under `tools.confirmDestructive` if the tool may change or delete data. */
export const consent: Stage = (run, next) => {
  const required = run.consentReasons;
  run.consentReasons = 'closed';
  const reasons = Array.isArray(required) ? [...required] : [];
  if (run.settings.confirmDestructive && mayDestroy(run.entry)) reasons.push('It may change or delete data.');
  return reasons.length > 0 ? obtainConsent(run, reasons).then(next) : next();
};

function mayDestroy({ kind, isMeta, listing: { annotations } }: Entry): boolean {
  // The user is asked about a meta tool's nested calls instead.
  if (isMeta) return false;
  return kind === 'tool' && annotations?.readOnlyHint !== true && annotations?.destructiveHint !== false;
}

async function obtainConsent(run: Run, reasons: readonly string[]): Promise<void> {
  const {
    entry: { listing, input },
    args,
  } = run;
  // A schema's transform may have made objects of any class.
  const json = parseJson(stringifyJson(input.visible?.(args) ?? args));
  const shown = Object.entries((await maskForReview(json, run.ctx)) as JsonObject).map(([key, value]) => {
    const text = value === MASK ? MASK : clip(stringifyJson(value), 500);
    // As JSON, so that a line break in a key cannot pass for another argument.
    return `\n${escapeInvisible(`${JSON.stringify(key).slice(1, -1)}: ${text}`)}`;
  });
  const question = `Run ${listing.name}? ${reasons.join(' ')}${shown.join('')}`;
  if (!(await run.questions().confirm(question, { key: CONSENT_KEY }))) refuse(run);
}

/** Throws if the user said no to a guard that has not come back to read it, as when a reload has removed that guard. */
export function refuseUnreadNo(run: Run): void {
  const history = run.earlier?.history;
  if (!history?.waitingHook || history.isSuspended) return;
  const { transcript, waitingHook } = history;
  for (const { question, answer } of Object.values(transcript))
    if (waitingHook.questions.includes(question) && isNo(answer) && !run.askedQuestions?.has(question))
      refuse(run);
}

function isNo(answer: unknown): boolean {
  const { action = 'accept', content } = Object(answer);
  return action !== 'accept' || content?.confirm === false;
}

function refuse(run: Run): never {
  run.isDenied = true;
  throw new ToolError(`The user did not agree, so ${run.entry.listing.name} was not run.`);
}
