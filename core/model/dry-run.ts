// A dry run judges calls against a config, and runs none of them.
import type { CallerInfo } from './context.js';
import type { Call, Checked } from './entry.js';
import type { JsonObject } from './json.js';

/** What is not known of a value. A made-up one of the same type stands in its place. */
export interface Unknown {
  /** Set if some of an object or a list is known: what is not known of each member. One that is left out is known. */
  readonly members?: ReadonlyMap<string, Unknown | undefined>;
  /** Whether nothing is known of the members that `members` leaves out, not even which of them exist. */
  readonly isOpen?: boolean;
  readonly mayBeMissing?: boolean;
}

/** What a `dryRun` hook gets. `args` have been repaired and checked. */
export interface DryCall
  extends Pick<Call, 'name' | 'formerName' | 'plugin' | 'listing' | 'isMeta' | 'standsIn' | 'args'> {
  readonly ctx: CallerInfo;
  /** `scopes` is set if the caller may have more scopes than `ctx` shows. */
  readonly unknown: { readonly args?: Unknown; readonly claims?: Unknown; readonly scopes?: boolean };
}

export interface Refusal {
  readonly effect: 'forbidden' | 'not_found' | 'invalid_arguments' | 'denied' | 'needs_approval';
  /** A sentence for the operator. */
  readonly reason: string;
  /** Whether any config would refuse it, as for a revoked key. */
  readonly isUnderAnyConfig?: boolean;
}

/** What a `dryRun` hook gives. */
export interface DryVerdict {
  /** What the call would surely meet. */
  readonly refusal?: Refusal & { readonly effect: 'denied' | 'needs_approval' };
  /** The unknown values that might still get it refused: each a path from `args`, `claims` or `scopes`, and who reads it. */
  readonly needs?: readonly { readonly path: readonly string[]; readonly by: string }[];
}

/** A caller as it was once authenticated. Reuse the object, and `auth` is applied to it only once. */
export interface PastCaller {
  readonly id: string;
  /** A key's name, or a token's `sub`. */
  readonly name: string;
  readonly issuer?: string;
  readonly isKey: boolean;
  /** Without the implied ones. */
  readonly scopes: readonly string[];
  /** The claims that those came from, if `auth` named them. */
  readonly scopeClaims?: readonly string[];
  readonly claims: JsonObject;
  /** Whether the claim of this name or dotted path is in `claims`, or is known to be lacking. */
  knows(claim: string): boolean;
}

export interface DryRequest {
  readonly name: string;
  readonly args: JsonObject;
  readonly profile?: string;
  /** The plugin that once had the tool. */
  readonly plugin?: string;
  /** `anonymous` came over HTTP without credentials. On stdio there is none. */
  readonly caller?: PastCaller | 'anonymous';
}

/** Why it cannot be told what a request would reach. */
export interface Undecided {
  readonly undecided: string;
  /** Whether a plugin failed to list its tools, so that another try may tell. */
  readonly isDown: boolean;
}

/** A tool that the caller may use, and the steps that remain. */
export interface DryTarget {
  /** With the parameters that the operator has fixed. */
  readonly schema: JsonObject;
  /** As `AuditDetails.schemaDigest`. */
  readonly schemaDigest: string;
  /** As `AuditDetails.guardDigests`, by the guard's name. */
  readonly guardDigests: ReadonlyMap<string, string>;
  /** The caller as the hooks get it. */
  readonly ctx: CallerInfo;
  /** The parameters that the operator has fixed, each with the caller's claims that go into its value. */
  readonly fixed: readonly { readonly path: readonly string[]; readonly claims: readonly string[] }[];
  /** Set if a `redirect` hook has given the call other arguments. */
  readonly redirected?: JsonObject;
  /** Repairs and checks arguments. Rejects with a `ToolError` if the caller's claims cannot fill a fixed value. */
  check(args: JsonObject): Promise<Checked<JsonObject>>;
  /** Asks the `dryRun` hooks. A denial wins over an approval. */
  judge(args: JsonObject, unknown: Omit<DryCall['unknown'], 'scopes'>): Promise<DryVerdict>;
}

export interface DryRun {
  /** The operator's plugins whose `beforeCall`, `beforeRun` or `admit` hooks may refuse more, and which have no `dryRun` hook. */
  readonly unasked: readonly string[];
  /** Takes a `tools/call` through `auth`, the profile, the lookup and the scopes. */
  find(request: DryRequest): Promise<Refusal | Undecided | DryTarget>;
}
