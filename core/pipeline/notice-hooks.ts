// Gives progress, log lines and questions to every plugin's `notice` hooks, on their way to the client.
import { parseJson, stringifyJson } from '../model/exact-json.js';
import type { CallNotice } from '../model/hooks.js';
import type { InputRequest } from '../model/mcp.js';
import { CODES, Failure } from '../model/outcome.js';
import { callOf } from './call.js';
import { maskValue } from './masking.js';
import type { Run } from './run.js';

/** So that an outer call, which passes a nested call's questions on, does not put them to the hooks again. */
const shown = new WeakSet<InputRequest>();

/** The notice as the hooks leave it, or `undefined` if one fails. */
export function throughNoticeHooks<N extends CallNotice>(run: Run, notice: N): N | undefined {
  let current = notice;
  for (const { run: hook, owner, className } of run.settings.hooks.notice) {
    try {
      run.call ??= callOf(run);
      const given = parseJson(stringifyJson(maskValue(current, run.secrets))) as N;
      const returned = hook(run.call, given) ?? given;
      if (returned instanceof Promise) returned.catch(() => {});
      if (returned.type !== notice.type)
        throw new TypeError('A notice hook must return a notice of the same type at once, or nothing.');
      current = maskValue(returned as N, owner.secrets);
    } catch (err) {
      const { secrets } = run;
      const cause = secrets?.mask(String(err)) ?? String(err);
      owner.log.error({ cause }, `${className} failed, so a ${notice.type} notice is not sent`);
      return undefined;
    }
  }
  return current;
}

/** The questions as the client gets them. Those asked before the handler skip the hooks, so that a user consents to the real arguments. */
export function questionsToShow(
  run: Run,
  questions: ReadonlyMap<string, InputRequest>,
): Map<string, InputRequest> | Failure {
  const toShow = new Map<string, InputRequest>();
  for (const [key, question] of questions) {
    const notice = { type: 'question', question } as const;
    const passed = run.execution && !shown.has(question) ? throughNoticeHooks(run, notice) : notice;
    if (!passed) {
      const message = `${run.entry.listing.name} has a question that cannot be sent: a hook failed. The server's log has the cause.`;
      return new Failure('internal_error', message, { code: CODES.internal, isForModel: true });
    }
    // A copy, as a plugin may ask with one object in every call.
    const masked = { ...maskValue(passed.question, run.secrets) };
    shown.add(masked);
    toShow.set(key, masked);
  }
  return toShow;
}
