// The audit trail: the one place where its lines are made.
import { randomUUID } from 'node:crypto';
import type { AuditLine } from '../model/audit-line.js';
import type { Caller } from '../model/caller.js';
import type { Entry, Kind } from '../model/entry.js';
import { clip } from '../model/json.js';
import type { Sink } from './sinks.js';

export interface AuditEvent
  extends Partial<
    Pick<
      AuditLine,
      | 'requestId'
      | 'parent'
      | 'address'
      | 'session'
      | 'client'
      | 'method'
      | 'asked'
      | 'arguments'
      | 'task'
      | 'reason'
    >
  > {
  readonly entry?: Entry;
  readonly caller?: Caller;
  readonly outcome: AuditLine['outcome'];
  /** `performance.now()` when the work began. */
  readonly started: number;
}

/** Writes one line for each call and each refusal. A line holds no result and no secret. */
export class Audit {
  readonly listeners: ((event: AuditEvent, seconds: number, line: AuditLine) => void)[] = [];

  constructor(private sink: Sink) {}

  record(event: AuditEvent): void {
    const {
      requestId = randomUUID(),
      address,
      session,
      client,
      method,
      entry,
      caller,
      asked,
      outcome,
      reason,
    } = event;
    const ms = performance.now() - event.started;
    const nameAs = (kind: Kind) => (entry?.kind === kind ? entry.listing.name : undefined);
    const line: AuditLine = {
      requestId,
      parent: event.parent,
      caller: caller ? (caller.tokenInfo.sub ?? caller.id) : 'anonymous',
      issuer: caller?.tokenInfo.iss,
      address,
      session,
      client: client && clip(client, 100),
      method,
      plugin: entry?.owner.name,
      tool: nameAs('tool'),
      prompt: nameAs('prompt'),
      resource: nameAs('resource'),
      asked,
      arguments: event.arguments,
      task: event.task,
      outcome,
      durationMs: Math.round(ms * 100) / 100,
      reason,
    };
    this.sink.write(line);
    for (const listener of this.listeners) listener(event, ms / 1000, line);
  }

  /** Later lines go to the new sink. */
  switchTo(sink: Sink): Promise<void> {
    const old = this.sink;
    this.sink = sink;
    return old.close();
  }

  close(): Promise<void> {
    return this.sink.close();
  }
}
