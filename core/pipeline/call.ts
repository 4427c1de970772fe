// The read-only view of a run that hooks and middleware get.
import type { Call, Listing } from '../model/entry.js';
import { frozenCopy, sharedFrozenCopy } from '../model/frozen.js';
import { isObject } from '../model/json.js';
import type { Hold } from '../model/outcome.js';
import type { Run } from './run.js';

const ASKABLE = ['tools/call', 'prompts/get', 'resources/read'];

/** `listing` decides whose names the call goes by: the clients', or its own plugin's. */
export function callOf(run: Run, listing: Listing = run.entry.listing): Call {
  const { name, annotations = {} } = listing;
  const { entry, invocation } = run;
  const { context } = invocation.params;
  const args = run.isCompletion ? (isObject(context) && context.arguments) || {} : run.args;
  return Object.freeze({
    kind: entry.kind,
    method: invocation.method,
    name,
    formerName: entry.formerName,
    plugin: entry.owner.name,
    listing: sharedFrozenCopy(listing),
    isMeta: entry.isMeta === true,
    standsIn: entry.standsIn,
    annotations: frozenCopy(annotations),
    args: frozenCopy(args as Call['args']),
    parent: invocation.parent?.requestId,
    task: invocation.task ? 'running' : run.wantsTask ? 'requested' : undefined,
    taskExpiresAt: invocation.task?.expiresAt,
    isRepeat: run.earlier !== undefined,
    ctx: Object.freeze(run.ctx),
    requireConsent: (reason: string) => requireConsent(run, reason),
    holdTask: (hold: Hold) => run.onHold?.(hold),
    onNotRun: (listener: () => unknown) => {
      run.notRunListeners = [...(run.notRunListeners ?? []), listener];
    },
  });
}

/** Throws where nobody would be asked, so that the call does not go ahead without consent. */
function requireConsent(run: Run, reason: string): void {
  const { consentReasons = [], invocation } = run;
  if (consentReasons === 'closed' || !ASKABLE.includes(invocation.method))
    throw new TypeError('requireConsent works only in a beforeCall hook, for a tool, a prompt or a read.');
  run.consentReasons = [...new Set([...consentReasons, reason])];
}
