// Judges one recorded call against the proposed config: it is refused in a new way, it is not, or that cannot be told.
import {
  type AuditDetails,
  clip,
  type DryRequest,
  type DryRun,
  type DryTarget,
  type Refusal,
  stringifyJson,
  ToolError,
} from 'flowforge-mcp';
import { LRUCache } from 'lru-cache';
import type { CallRecord, CallRow } from '../calls/types.js';
import { checkKept } from './arguments.js';
import { type KeptCaller, keptCaller } from './caller.js';
import { type Doubt, hookDoubt, schemaDoubt } from './doubts.js';
import { type KeptArguments, keptArguments, type Missing } from './kept.js';
import { unchangedGuards } from './unchanged.js';

export type Effect = Refusal['effect'];

/** `undefined` if nothing changes for the call. */
export type Judgement =
  { readonly change: Refusal; readonly was?: Effect } | { readonly doubt: Doubt } | undefined;

/** What became of a call when it was made. */
interface Past {
  readonly was?: Effect;
  /** Whether it was stopped for good after its scopes were checked. Its caller can then lose only the tool itself. */
  readonly wasStopped?: boolean;
}

const CACHE = { max: 20_000, maxSize: 8_000_000, sizeCalculation: (_: unknown, key: string) => key.length };

export class Judge {
  private readonly callers = new LRUCache<string, KeptCaller>(CACHE);
  private readonly known = new LRUCache<string, [Judgement]>(CACHE);

  constructor(private readonly dryRun: DryRun) {}

  /** Equal calls are judged once. */
  async judge(record: CallRecord): Promise<Judgement> {
    const { row, details } = record;
    // A caller who did not reach the tool has none to lose.
    if (row.tool === undefined || row.outcome === 'forbidden' || row.outcome === 'not_found')
      return undefined;
    const whose = stringifyJson([row.caller, row.issuer, !row.address, details.caller]);
    const sent = details.arguments ?? [row.arguments];
    const { tool, plugin, profile, outcome, policyEffect } = row;
    const key =
      whose +
      stringifyJson([
        tool,
        plugin,
        profile,
        outcome,
        policyEffect,
        details.schemaDigest,
        details.guardDigests,
        sent,
      ]);
    const known = this.known.get(key);
    if (known) return known[0];
    const who = this.callers.get(whose) ?? keptCaller(record);
    this.callers.set(whose, who);
    const judgement = await this.judgeAnew(record, who);
    this.known.set(key, [judgement]);
    return judgement;
  }

  private async judgeAnew(record: CallRecord, who: KeptCaller): Promise<Judgement> {
    const { row, details } = record;
    const [past, sent] = [pastOf(row), keptArguments(record)];
    const request = {
      name: String(row.tool),
      args: sent.value,
      profile: row.profile,
      plugin: row.plugin,
      caller: who.caller,
    };
    const found = await this.dryRun.find(request);
    if ('undecided' in found) return { doubt: { reason: found.undecided, isDown: found.isDown } };
    const isRedirected =
      'effect' in found ? found.effect === 'invalid_arguments' : found.redirected !== undefined;
    if (past.wasStopped && (isRedirected || !('effect' in found))) return undefined;
    if (isRedirected && sent.missing.length > 0)
      return { doubt: hookDoubt({ path: ['args'], by: 'a redirect hook' }, sent) };
    if ('effect' in found) return changeOf(found, past);
    try {
      const kept =
        sent.missing.length > 0 || sent.source === 'line' ? keptArguments(record, found.schema) : sent;
      const own = found.redirected ? { ...sent, value: found.redirected } : kept;
      return await this.afterLookup(request, found, own, who, past, details);
    } catch (error) {
      if (!(error instanceof ToolError))
        return { doubt: { reason: `A schema or a dryRun hook failed: ${clip(String(error))}` } };
      // The caller's claims cannot fill a fixed value, which the audit trail calls an error.
      return row.outcome === 'error'
        ? undefined
        : changeOf({ effect: 'invalid_arguments', reason: error.message }, past);
    }
  }

  private async afterLookup(
    request: DryRequest,
    found: DryTarget,
    kept: KeptArguments,
    who: KeptCaller,
    past: Past,
    details: AuditDetails,
  ): Promise<Judgement> {
    const isSameSchema = found.schemaDigest === details.schemaDigest;
    const personal = found.fixed.flatMap(({ path, claims }) =>
      claims
        .filter((claim) => claim !== 'id' && typeof who.caller === 'object' && !who.caller.knows(claim))
        .map((claim) => ({ path, claim })),
    );
    const target = personal.length > 0 ? await this.withMadeUpClaims(request, personal) : found;
    const missing: Missing[] = [...kept.missing, ...personal.map(({ path }) => ({ path }))];
    const fit = await checkKept(target, { ...kept, missing });
    if ('problems' in fit)
      return changeOf({ effect: 'invalid_arguments', reason: fit.problems.slice(0, 3).join('\n') }, past);
    const { refusal, needs = [] } = await target.judge(fit.args, { args: fit.unknown, claims: who.unknown });
    const unchanged = needs.length > 0 ? unchangedGuards(details, target) : [];
    const need = refusal?.effect === 'denied' ? undefined : needs.find(({ by }) => !unchanged.includes(by));
    const isFixed = ({ path }: (typeof personal)[number]) =>
      need?.path[0] === 'args' && need.path[1] === path[0];
    const claim = (need ? personal.find(isFixed) : isSameSchema ? undefined : personal[0])?.claim;
    const doubt =
      (claim !== undefined && hookDoubt({ path: ['claims', claim], by: 'a fixed value' }, kept)) ||
      (need && hookDoubt(need, kept)) ||
      (!isSameSchema && fit.needs && schemaDoubt(fit.needs, kept));
    // A sure refusal is a change, even if an unknown value might get the call refused sooner.
    return (refusal && changeOf(refusal, past)) ?? (doubt ? { doubt } : undefined);
  }

  /** Lets the fixed values be filled, so that the other arguments can be checked. Hooks still take these claims as unknown. */
  private async withMadeUpClaims(
    request: DryRequest,
    personal: readonly { claim: string }[],
  ): Promise<DryTarget> {
    const caller = request.caller as Exclude<DryRequest['caller'], string | undefined>;
    const claims = { ...caller.claims, ...Object.fromEntries(personal.map(({ claim }) => [claim, 'x'])) };
    return (await this.dryRun.find({ ...request, caller: { ...caller, claims } })) as DryTarget;
  }
}

function changeOf(change: Refusal, { was }: Past): Judgement {
  return change.effect === was || change.isUnderAnyConfig ? undefined : { change, was };
}

function pastOf({ outcome, policyEffect }: CallRow): Past {
  if (policyEffect === 'approve') return { was: 'needs_approval' };
  if (outcome === 'denied' || outcome === 'invalid_arguments') return { was: outcome, wasStopped: true };
  return { wasStopped: ['rate_limited', 'invalid_request', 'unauthenticated'].includes(outcome) };
}
