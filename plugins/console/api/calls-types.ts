// What the console needs of `history:calls`, and what its routes for calls answer. Times are epoch milliseconds.

/** The spans that `since` may name, in milliseconds. */
export const RANGES = {
  '1h': 3_600_000,
  '24h': 86_400_000,
  '7d': 604_800_000,
  '30d': 2_592_000_000,
} as const;
export type Range = keyof typeof RANGES;

/** The fields of an audit line that a list shows. None of them holds arguments or a result. */
export interface CallSummary {
  readonly id: string;
  readonly time: number;
  readonly requestId: string;
  readonly parent?: string;
  readonly caller: string;
  readonly callerName?: string;
  readonly profile?: string;
  readonly method?: string;
  readonly plugin?: string;
  readonly tool?: string;
  readonly prompt?: string;
  readonly resource?: string;
  readonly route?: string;
  readonly command?: string;
  readonly asked?: string;
  readonly outcome: string;
  readonly durationMs: number;
  readonly error?: string;
  readonly reason?: string;
  readonly resultChars?: number;
  /** What a route or a command acted on. A plugin adds it, so it may be of any type. */
  readonly target?: unknown;
}

export interface RecordedLine extends CallSummary {
  /** With `audit.arguments`. */
  readonly arguments?: unknown;
  readonly errorWithoutPayloads?: string;
}

export interface KeptValue {
  readonly value: unknown;
  readonly altered: readonly unknown[];
}

export interface RecordedCall {
  readonly row: RecordedLine;
  readonly details: { readonly arguments?: KeptValue; readonly result?: KeptValue };
}

export interface CallFilter {
  readonly since?: number;
  readonly until?: number;
  readonly caller?: string;
  readonly tool?: string;
  readonly plugin?: string;
  readonly profile?: string;
  readonly outcome?: string;
  readonly failed?: boolean;
  readonly counted?: boolean;
  readonly requestId?: string;
  readonly parent?: string;
  readonly kind?: 'call' | 'change';
}

export interface Totals {
  readonly calls: number;
  readonly failures: number;
  /** The sum over the calls. */
  readonly durationMs: number;
}

export interface Usage {
  readonly tools: readonly (Totals & { readonly tool: string; readonly plugin?: string })[];
  readonly callers: readonly (Totals & { readonly caller: string; readonly callerName?: string })[];
}

export interface Traffic {
  readonly calls: number;
  readonly failures: number;
  readonly p50Ms: number | null;
  readonly p95Ms: number | null;
}

export interface Timeline {
  readonly stepMs: number;
  readonly points: readonly (Traffic & { readonly time: number })[];
  readonly total: Traffic;
  readonly gaps: readonly { readonly from: number; readonly to: number; readonly lines: number }[];
}

export interface CallHistory {
  readonly keepsPayloads: boolean;
  page(
    filter: CallFilter,
    options?: { readonly limit?: number; readonly cursor?: string },
  ): Promise<CallList>;
  /** The matches that were written after a page's `head`. */
  newer(
    filter: CallFilter,
    head: string,
  ): Promise<{ readonly rows: readonly unknown[]; readonly hasMore: boolean }>;
  get(id: string): Promise<RecordedCall | undefined>;
  usage(range?: { readonly since?: number }): Promise<Usage>;
  timeline(range: { readonly since: number }): Promise<Timeline>;
  /** Without arguments or results. */
  csv(
    filter: CallFilter,
    options: { edit<Line extends RecordedLine>(line: Line): Line },
  ): AsyncIterable<string>;
}

/** `GET calls`. Newest first. */
export interface CallList {
  readonly rows: readonly CallSummary[];
  /** The `cursor` of the next page. */
  readonly next?: string;
  /** How far the history had been written, for `GET calls/newer`. */
  readonly head: string;
}

/** `GET calls/choices`: values to suggest for the filters. */
export type Choices = Readonly<Record<'callers' | 'tools' | 'sources' | 'profiles', readonly string[]>>;

export interface CallDetail {
  readonly call: CallSummary;
  /** The rest of the line, such as `client` and `policy`, each as text. */
  readonly fields: Readonly<Record<string, string>>;
  readonly parent?: CallSummary;
  /** The calls that it made, newest first. */
  readonly inner: CallList;
  /** The other lines of its request, such as a task's end. */
  readonly related: readonly CallSummary[];
  /** Whether its arguments or result were kept. */
  readonly hasPayloads: boolean;
  /** Whether `history.payloads` is on now. */
  readonly keepsPayloads: boolean;
}

/** `GET calls/one`. A request that has only just ended is not found yet. */
export interface CallLookup {
  readonly found?: CallDetail;
}

export interface Payload {
  /** As text, so that large numbers stay exact. */
  readonly json: string;
  /** Easier to read, for a value that is only text: a script, or most results. */
  readonly text?: string;
  /** Whether a part was hidden or cut. */
  readonly isAltered: boolean;
}

/** `GET calls/payloads`. */
export interface Payloads {
  readonly arguments?: Payload;
  readonly result?: Payload;
}
