import type { Logger } from 'pino';
import type { Item } from '../catalog/item.js';
import type { Caller } from '../model/caller.js';

export type CallOutcome =
  'ok' | 'error' | 'input_required' | 'invalid_arguments' | 'timeout' | 'cancelled' | 'internal_error';

/** Every value here comes from the host or the catalog, so a client cannot multiply a metric's labels. */
export type RefusalOutcome =
  | 'not_found'
  | 'unauthenticated'
  | 'forbidden'
  | 'rate_limited'
  | 'invalid_request'
  | 'too_large'
  | 'unavailable';

export interface Entry {
  readonly method?: string;
  readonly item?: Item;
  readonly caller?: Caller;
  readonly outcome: CallOutcome | RefusalOutcome;
  /** `performance.now()` when the work began. */
  readonly started: number;
  /** Which check a refusal failed. */
  readonly reason?: string;
}

/** Writes one line for each call and each refusal, with no arguments, results or secrets. */
export class Audit {
  readonly listeners: ((entry: Entry, seconds: number) => void)[] = [];

  constructor(private readonly log: Logger) {}

  record(entry: Entry): void {
    const { method, item, caller, outcome, started, reason } = entry;
    const ms = performance.now() - started;
    this.log.info(
      {
        caller: caller ? (caller.tokenInfo.sub ?? caller.id) : 'anonymous',
        method,
        plugin: item?.owner.name,
        [item?.kind ?? 'tool']: item?.name,
        outcome,
        durationMs: Math.round(ms * 100) / 100,
        reason,
      },
      'audit',
    );
    for (const listener of this.listeners) listener(entry, ms / 1000);
  }
}
