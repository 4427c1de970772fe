// Reads what a config and its plugins ask of the audit trail.

import type { Config } from '../config/schema.js';
import type { Joined, PluginHook } from '../model/hooks.js';
import { perObject } from '../model/memoize.js';
import { loadTokenPattern } from '../secrets/tokens.js';
import type { WorkCounter } from '../time/deadline.js';
import { claimsForLine } from './caller.js';
import { guardDigests } from './guard-digests.js';
import { AuditHooks } from './hooks.js';
import type { AuditFacts, AuditSettings } from './index.js';
import { MASK, type Masks } from './mask.js';

/** `work` counts the lines that hooks have yet to take. */
export async function auditSettings(
  { audit, limits, log }: Config,
  { hooks: { audit: hooks, auditText }, guards }: Joined,
  work: WorkCounter,
): Promise<AuditSettings> {
  const { arguments: hasArguments, claims = [] } = audit ?? {};
  const hasHooks = hooks.length > 0;
  if (hasArguments || hasHooks || claims.length > 0 || ['debug', 'trace'].includes(log.level))
    await loadTokenPattern();
  const read = hasHooks ? await Promise.all(guards.map((guard) => guard.claims?.() ?? [])) : [];
  return {
    hasArguments,
    redactorOf: auditText.length > 0 ? (facts) => redactorOf(auditText, facts) : undefined,
    claimsOf: claims.length > 0 ? perObject((caller) => claimsForLine(caller, claims)) : undefined,
    hooks: hasHooks
      ? new AuditHooks(hooks, work, limits.callMs, [claims, ...read], guardDigests(guards))
      : undefined,
  };
}

/** Passes a request's texts through the hooks. One that a hook fails on is hidden. */
function redactorOf(
  hooks: readonly PluginHook<'auditText'>[],
  { entry, route, origins = [] }: AuditFacts,
): Masks['redact'] {
  const own = (entry ?? route)?.owner.name;
  const plugins = Object.freeze([...(own ? [own] : []), ...origins.map(({ plugin }) => plugin)]);
  return (given, field) =>
    hooks.reduce((text, { run, owner, className }) => {
      try {
        const returned = run(text, { plugins, field }) ?? text;
        if (typeof returned === 'string') return returned;
        void Promise.resolve(returned).catch(() => {});
      } catch {
        // Its error may repeat the text.
      }
      owner.log.error(`${className} threw or returned no text at once, so a text is recorded as ${MASK}`);
      return MASK;
    }, given);
}
