// Tells which guards a recorded call has met already, so that values which were not kept are not needed for them.
import { type AuditDetails, type DryTarget, scopesOf } from 'flowforge-mcp';

/** The names of the guards that would test the same call, of the same tool and by the same caller, in the same way. */
export function unchangedGuards({ caller, guardDigests = [] }: AuditDetails, target: DryTarget): string[] {
  const now = target.ctx.tokenInfo && scopesOf(target.ctx);
  if (textOf(now === 'all' ? ['*'] : now) !== textOf(caller?.scopes)) return [];
  return [...target.guardDigests].flatMap(([name, digest]) => (guardDigests.includes(digest) ? name : []));
}

function textOf(scopes: readonly string[] | undefined): string | undefined {
  return scopes && JSON.stringify(scopes.toSorted());
}
