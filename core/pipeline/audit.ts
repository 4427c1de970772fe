import type { Logger } from 'pino';
import type { Caller } from '../model/caller.js';
import type { Entry } from '../model/entry.js';
import type { FailureKind, Outcome } from '../model/outcome.js';
import type { Stage } from './run.js';

export interface AuditEvent {
  readonly method?: string;
  readonly entry?: Entry;
  readonly caller?: Caller;
  readonly outcome: 'ok' | 'input_required' | FailureKind;
  /** `performance.now()` when the work began. */
  readonly started: number;
  /** Which check a transport's refusal failed. */
  readonly reason?: string;
}

export const audit: Stage = async ({ facilities, entry, invocation: { method, sender } }, next) => {
  const started = performance.now();
  const outcome = await next();
  facilities.audit.record({ method, entry, caller: sender.caller, outcome: nameOf(outcome), started });
  return outcome;
};

function nameOf(outcome: Outcome): AuditEvent['outcome'] {
  if (outcome.type === 'failure') return outcome.kind;
  if (outcome.type === 'questions') return 'input_required';
  return outcome.result.isError === true ? 'error' : 'ok';
}

/** Writes one line for each call and each refusal, with no arguments, results or secrets. */
export class Audit {
  readonly listeners: ((event: AuditEvent, seconds: number) => void)[] = [];

  constructor(private readonly log: Logger) {}

  record(event: AuditEvent): void {
    const { method, entry, caller, outcome, started, reason } = event;
    const ms = performance.now() - started;
    this.log.info(
      {
        caller: caller ? (caller.tokenInfo.sub ?? caller.id) : 'anonymous',
        method,
        plugin: entry?.owner.name,
        [entry?.kind ?? 'tool']: entry?.listing.name,
        outcome,
        durationMs: Math.round(ms * 100) / 100,
        reason,
      },
      'audit',
    );
    for (const listener of this.listeners) listener(event, ms / 1000);
  }
}
