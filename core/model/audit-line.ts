import type { FailureKind } from './outcome.js';

/** `denied` is a refusal by a hook, by middleware or by the user. `error` is a failure of the entry itself. */
export type AuditOutcome = 'ok' | 'input_required' | 'denied' | 'task_started' | FailureKind;

/** What a plugin adds to a line with `ctx.audit`. */
export type AuditFields = Readonly<Record<string, string | number | boolean | readonly string[] | undefined>>;

/** One call or one refusal, as the audit trail has it. */
export interface AuditLine {
  /** Milliseconds since 1970. */
  readonly time: number;
  /** Also in the lines of `ctx.log`, and the reference that an internal error gives the client. */
  readonly requestId: string;
  /** For a nested call: the `requestId` of the call that made it. */
  readonly parent?: string;
  readonly caller: string;
  /** Who issued the caller's token. Two issuers, or an issuer and a key, may use one name. */
  readonly issuer?: string;
  /** Those of `audit.claims` that the caller has. */
  readonly claims?: Readonly<Record<string, unknown>>;
  readonly address?: string;
  /** The profile that the request came through. */
  readonly profile?: string;
  /** `ctx.sessionId`. */
  readonly session?: string;
  /** The name that the client gave itself. */
  readonly client?: string;
  readonly method?: string;
  readonly plugin?: string;
  readonly tool?: string;
  readonly prompt?: string;
  readonly resource?: string;
  /** A plugin's route, such as `POST /freeze`. */
  readonly route?: string;
  /** A command, such as `keys add`. `caller` is then the system's name for the user who ran it. */
  readonly command?: string;
  /** The name or URI that was asked for, when the request was refused before it reached anything. */
  readonly asked?: string;
  /** Only with `audit.arguments`: cut short, and with secrets masked. */
  readonly arguments?: unknown;
  /** A task's id. It has one line with the outcome `task_started`, and one when it ends. */
  readonly task?: string;
  readonly outcome: AuditOutcome;
  readonly durationMs: number;
  /** Which check a transport's refusal failed. */
  readonly reason?: string;
  /** What plugins have added, such as `policy`. */
  readonly [field: string]: unknown;
}

/** A copy of a value, cut short and with its secrets hidden. */
export interface Kept {
  /** JSON, with `ExactNumber`s. It has the original's shape, and is the same as the original but at `altered`. */
  readonly value: unknown;
  /** The places that were hidden or cut. */
  readonly altered: readonly {
    readonly path: readonly (string | number)[];
    /** The original's JSON type there. */
    readonly type: string;
    /**
     * Only where something was left out and nothing replaced: the original's code points, items or keys. The copy then
     * has a text's start and `…`, a list's first items or some of an object's keys, whose own changes are listed too.
     */
    readonly length?: number;
  }[];
}

/** What an `audit` hook gets besides the line. None of it is in the audit trail. */
export interface AuditDetails {
  /** How the caller is known, if it is authenticated. */
  readonly caller?: {
    readonly id: string;
    /** Whether it is an API key, named by the line's `caller`. */
    readonly isKey: boolean;
    /** For people to read: the token's email or name, or the key's owner. */
    readonly name?: string;
    /** With the implied ones. A key that has every scope has `['*']`. */
    readonly scopes: readonly string[];
    /** Those of the token or key itself, without the implied ones. */
    readonly ownScopes: readonly string[];
    /** The claims that those came from, if `auth` names them. */
    readonly scopeClaims?: readonly string[];
    /**
     * The claims that `audit.claims` or any plugin's `guards` name. One that the caller lacks is `null`. One that is a
     * secret or too large is left out.
     */
    readonly claims: Readonly<Record<string, unknown>>;
    /** Whether the caller has no claim besides these. */
    readonly hasAllClaims: boolean;
  };
  /** Why it failed or was refused: cut short and masked. */
  readonly error?: string;
  /** Only if `error` repeats an argument, or what a script threw: the same with that hidden. */
  readonly errorWithoutPayloads?: string;
  /** The characters of the texts and files that the client got, or of the structured content if that has more. */
  readonly resultChars?: number;
  /** `true` if an earlier line began this call: it brings an answer, or it closes a task. */
  readonly isRepeat?: boolean;
  /** Changes whenever the tool's input schema does, but for its wording. */
  readonly schemaDigest?: string;
  /** One for each of the tool's guards that has a `test`. It changes with that, and with the tool but for its description. */
  readonly guardDigests?: readonly string[];
  /** As they were sent. Only for a hook with `payloads`. */
  readonly arguments?: Kept;
  /** As the client got it. Only for a hook with `payloads`. */
  readonly result?: Kept;
}
