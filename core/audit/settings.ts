// Reads what a config and its plugins ask of the audit trail.
import type { Config } from '../config/schema.js';
import type { Joined } from '../model/hooks.js';
import { loadTokenPattern } from '../secrets/tokens.js';
import type { WorkCounter } from '../time/deadline.js';
import { claimsForLine, perCaller } from './caller.js';
import { AuditHooks } from './hooks.js';
import type { AuditSettings } from './index.js';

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
    textHooks: auditText.length > 0 ? auditText : undefined,
    claimsOf: claims.length > 0 ? perCaller((caller) => claimsForLine(caller, claims)) : undefined,
    hooks: hasHooks ? new AuditHooks(hooks, work, limits.callMs, [claims, ...read]) : undefined,
  };
}
