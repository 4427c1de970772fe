// Judges one recorded call against the proposed config: it is refused in a new way, it is not, or that cannot be told.
import {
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

export type Effect = Refusal['effect'];

/** `undefined` if nothing changes for the call. */
export type Judgement =
  { readonly change: Refusal; readonly was?: Effect } | { readonly doubt: Doubt } | undefined;

/** What became of a call when it was made. */
interface Past {
  readonly was?: Effect;
  /** Set if something that no plan judges stopped it after this step. Later steps then cannot change its fate. */
  readonly stoppedAfter?: 'scopes' | 'arguments';
}

const CACHE = { max: 20_000, maxSize: 8_000_000, sizeCalculation: (_: unknown, key: string) => key.length };

export class Judge {
  private readonly known = new LRUCache<string, [Judgement]>(CACHE);

  constructor(private readonly dryRun: DryRun) {}

  /** Equal calls are judged once. */
  async judge(record: CallRecord): Promise<Judgement> {
    const { row, details } = record;
    const past = pastOf(row);
    const key = stringifyJson([
      ...[
        row.tool,
        row.plugin,
        row.profile,
        row.caller,
        row.issuer,
        !row.address,
        row.outcome === 'error',
        past,
      ],
      ...[details.caller, details.schemaDigest, details.arguments ?? [row.arguments]],
    ]);
    const known = this.known.get(key) ?? [await this.judgeAnew(record, past)];
    this.known.set(key, known);
    return known[0];
  }

  private async judgeAnew(record: CallRecord, past: Past): Promise<Judgement> {
    const { row, details } = record;
    const [who, sent] = [keptCaller(record), keptArguments(record)];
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
    if (isRedirected && sent.missing.length > 0)
      return { doubt: hookDoubt({ path: ['args'], by: 'a redirect hook' }, sent) };
    if ('effect' in found) return changeOf(found, past);
    const isSameSchema = found.schemaDigest === details.schemaDigest;
    if (past.stoppedAfter === 'scopes' || (isSameSchema && past.was === 'invalid_arguments'))
      return undefined;
    try {
      const kept =
        sent.missing.length > 0 || sent.source === 'line' ? keptArguments(record, found.schema) : sent;
      const own = found.redirected ? { ...sent, value: found.redirected } : kept;
      return await this.afterLookup(request, found, own, who, past, isSameSchema);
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
    isSameSchema: boolean,
  ): Promise<Judgement> {
    const personal = found.fixed.flatMap(({ path, claims }) =>
      claims.filter((claim) => !who.knows(claim)).map((claim) => ({ path, claim })),
    );
    const target = personal.length > 0 ? await this.withMadeUpClaims(request, personal) : found;
    const missing: Missing[] = [...kept.missing, ...personal.map(({ path }) => ({ path }))];
    const fit = await checkKept(target, { ...kept, missing });
    if ('problems' in fit)
      return changeOf({ effect: 'invalid_arguments', reason: fit.problems.slice(0, 3).join('\n') }, past);
    const { refusal, needs = [] } =
      past.stoppedAfter === 'arguments'
        ? {}
        : await target.judge(fit.args, { args: fit.unknown, claims: who.unknown });
    const [need] = refusal?.effect === 'denied' ? [] : needs;
    const isFixed = ({ path }: (typeof personal)[number]) =>
      need?.path[0] === 'args' && need.path[1] === path[0];
    const claim = (need ? personal.find(isFixed) : isSameSchema ? undefined : personal[0])?.claim;
    const doubt =
      (claim !== undefined && hookDoubt({ path: ['claims', claim], by: 'a fixed value' }, kept)) ||
      (need && hookDoubt(need, kept)) ||
      (!isSameSchema && fit.needs && schemaDoubt(fit.needs, kept));
    // A call that went through is lost by a sure refusal, even if an unknown value might get it refused sooner.
    const isSure =
      !doubt || past.was === undefined || (past.was === 'needs_approval' && refusal?.effect === 'denied');
    if (refusal && isSure) return changeOf(refusal, past);
    return doubt ? { doubt } : undefined;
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
  return change.effect === was ? undefined : { change, was };
}

function pastOf({ outcome, policyEffect }: CallRow): Past {
  if (outcome === 'forbidden' || outcome === 'invalid_arguments' || outcome === 'not_found')
    return { was: outcome };
  if (policyEffect === 'approve') return { was: 'needs_approval' };
  if (outcome === 'denied')
    return { was: outcome, stoppedAfter: policyEffect === 'deny' ? undefined : 'arguments' };
  return ['rate_limited', 'invalid_request', 'unauthenticated'].includes(outcome)
    ? { stoppedAfter: 'scopes' }
    : {};
}
