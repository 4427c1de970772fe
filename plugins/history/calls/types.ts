// What the history is asked, and what it answers. Times are epoch milliseconds.
import type { AuditDetails, AuditLine } from 'flowforge-mcp';

/** An audit line, with what the history keeps besides. */
export interface CallRow extends AuditLine {
  /** Names this row. It differs between the lines of one `requestId`. */
  readonly id: string;
  /** The caller's email or name, or a key's owner. */
  readonly callerName?: string;
  readonly scopes?: readonly string[];
  readonly error?: string;
  readonly errorWithoutPayloads?: string;
  readonly resultChars?: number;
}

export interface CallRecord {
  readonly row: CallRow;
  readonly details: AuditDetails;
}

export interface CsvOptions {
  readonly limit?: number;
  edit?(row: CallRow): CallRow;
}

/** All that is given must match. */
export interface CallFilter {
  readonly since?: number;
  /** Inclusive, as `since` is. */
  readonly until?: number;
  /** A line's `caller`, `ISSUER#CALLER` or its `callerName`. */
  readonly caller?: string;
  /** A glob for the name of a tool, prompt or resource, or for what was `asked`. */
  readonly tool?: string;
  readonly plugin?: string;
  readonly profile?: string;
  readonly outcome?: string;
  /** Any outcome but `ok`, `input_required` and `task_started`. */
  readonly failed?: boolean;
  /** Only the lines that `usage` and `timeline` count. */
  readonly counted?: boolean;
  readonly requestId?: string;
  readonly parent?: string;
  /** `call` is an MCP request, and `change` a route or a command. */
  readonly kind?: 'call' | 'change';
}

export interface CallPage {
  /** Newest first. */
  readonly rows: readonly CallRow[];
  /** Gives the next page, if there may be one. */
  readonly next?: string;
  /** Marks what had been written when the first page was read. The pages have nothing later, and `newer` has it all. */
  readonly head: string;
}

export interface NewCalls {
  /** Newest first. One that was written late may be older than rows that were given before. */
  readonly rows: readonly CallRow[];
  /** For the next time. */
  readonly head: string;
  /** Whether asking again at once may give more. */
  readonly hasMore: boolean;
}

export interface Totals {
  readonly calls: number;
  readonly failures: number;
  /** The sum over the calls, as is `resultChars`. */
  readonly durationMs: number;
  readonly resultChars: number;
  readonly lastUsed: number;
}

export interface Usage {
  readonly tools: readonly (Totals & { readonly tool: string; readonly plugin?: string })[];
  readonly callers: readonly (Totals & {
    readonly caller: string;
    readonly issuer?: string;
    readonly callerName?: string;
  })[];
}

/** Lines that were not recorded, as while the store was down. */
export interface Gap {
  readonly from: number;
  readonly to: number;
  readonly lines: number;
}

export interface Traffic {
  readonly calls: number;
  readonly failures: number;
  /** Estimated from a histogram. `null` without calls. */
  readonly p50Ms: number | null;
  readonly p95Ms: number | null;
}

export interface Timeline {
  readonly stepMs: number;
  /** One for each step, oldest first, empty ones too. */
  readonly points: readonly (Traffic & { readonly time: number })[];
  readonly total: Traffic;
  readonly gaps: readonly Gap[];
}

/** Exported to other plugins under the token `history:calls`. A bad glob or cursor is a `ToolError`. */
export interface CallQueries {
  /** Whether arguments and results are being kept. */
  readonly keepsPayloads: boolean;
  page(
    filter: CallFilter,
    options?: { readonly limit?: number; readonly cursor?: string },
  ): Promise<CallPage>;
  /** The matches that were written after `head`, each exactly once, whichever process wrote them. */
  newer(filter: CallFilter, head: string, options?: { readonly limit?: number }): Promise<NewCalls>;
  /** Only this and `scan` give a row its `arguments`. */
  get(id: string): Promise<CallRecord | undefined>;
  /** Every match with its details, newest first, read in batches. */
  scan(filter: CallFilter): AsyncIterable<CallRecord>;
  /** The most called come first. */
  usage(range?: { readonly since?: number }): Promise<Usage>;
  /** From `since` until now, in at most about 100 steps. */
  timeline(range: { readonly since: number }): Promise<Timeline>;
  /** The latest gaps, oldest first. */
  gaps(range?: { readonly since?: number }): Promise<Gap[]>;
  /** Every match as CSV, without arguments or results. `edit` may change each row first. */
  csv(filter: CallFilter, options?: CsvOptions): AsyncIterable<string>;
}
