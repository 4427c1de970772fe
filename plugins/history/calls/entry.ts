// Turns an audit line into what is stored of it, and back.
import { createHash } from 'node:crypto';
import { type AuditDetails, type AuditLine, stringifyJson } from 'flowforge-mcp';
import { COUNTS, type Dimension, type Pool } from './schema.js';
import type { CallRecord } from './types.js';

/** The outcomes of a call that has not ended yet. Only a call's last line is counted. */
export const UNFINISHED = ['input_required', 'task_started'];
/** Refusals that cost their sender nothing. */
const CHEAP = ['unauthenticated', 'rate_limited', 'invalid_request', 'too_large'];
const NAMES = ['tool', 'prompt', 'resource', 'asked'] as const;
/** What a row's numbers and index entries take, beside its JSON. */
const ROW_BYTES = 300;
const REQUEST_KEY_LINES = 16_384;

export type NameLabel = [type: string | null, name: string | null, plugin: string | null];
export type CallerLabel = [caller: string, issuer: string | null, name: string | null];
export type StatusLabel = [outcome: string, profile: string | null, kind: 'call' | 'change'];

/** A line that waits to be written. `name`, `caller` and `status` are its labels, as JSON. */
export interface Entry extends Readonly<Record<Dimension, string>> {
  readonly time: number;
  readonly pool: Pool;
  readonly counts: number;
  readonly micros: number;
  readonly chars: number;
  readonly requestId: string;
  readonly parent: string | undefined;
  readonly isAsked: boolean;
  readonly bytes: number;
  readonly json: string;
  /** A `Payload` as JSON. */
  readonly payload: string | undefined;
}

export interface Payload extends Pick<AuditDetails, 'arguments' | 'result'> {
  /** The line's own `arguments`, under `audit.arguments`. */
  readonly audited?: unknown;
}

export function isFailure(outcome: string): boolean {
  return outcome !== 'ok' && !UNFINISHED.includes(outcome);
}

export function entryOf(line: AuditLine, details: AuditDetails): Entry {
  const { outcome, arguments: audited } = line;
  const isChange = line.route !== undefined || line.command !== undefined;
  const type = NAMES.find((one) => line[one] !== undefined);
  const isCounted = !isChange && type !== undefined && !UNFINISHED.includes(outcome);
  const hasPayload = audited !== undefined || details.arguments !== undefined || details.result !== undefined;
  const json = stringifyJson(
    hasPayload
      ? [
          { ...line, arguments: undefined },
          { ...details, arguments: undefined, result: undefined },
        ]
      : [line, details],
  );
  const name: NameLabel = [type ?? null, (type && line[type]) ?? null, line.plugin ?? null];
  const caller: CallerLabel = [line.caller, line.issuer ?? null, details.caller?.name ?? null];
  const status: StatusLabel = [outcome, line.profile ?? null, isChange ? 'change' : 'call'];
  const payload: Payload = { audited, arguments: details.arguments, result: details.result };
  return {
    time: Math.floor(line.time),
    pool: isRefusal(line) ? 'refusals' : 'calls',
    name: JSON.stringify(name),
    caller: JSON.stringify(caller),
    status: JSON.stringify(status),
    counts: isCounted ? COUNTS[isFailure(outcome) ? 'failure' : 'success'] : COUNTS.not,
    micros: Math.round(line.durationMs * 1000),
    chars: details.resultChars ?? 0,
    requestId: line.requestId,
    parent: line.parent,
    isAsked: type === 'asked',
    bytes: Buffer.byteLength(json) + ROW_BYTES,
    json,
    payload: hasPayload ? stringifyJson(payload) : undefined,
  };
}

/** Whether anyone could cause any number of such lines: it reached nothing, or a route that needs no credentials. */
function isRefusal({ outcome, route, command, caller, tool, prompt, resource }: AuditLine): boolean {
  if (CHEAP.includes(outcome)) return true;
  return route === undefined ? (command ?? tool ?? prompt ?? resource) === undefined : caller === 'anonymous';
}

export type Stored = [line: AuditLine, details: AuditDetails];

export function recordOf(seq: number, [line, details]: Stored, payload: Payload = {}): CallRecord {
  const { audited, ...kept } = payload;
  const { caller, error, errorWithoutPayloads, resultChars } = details;
  const added = {
    arguments: audited,
    callerName: caller?.name,
    scopes: caller?.scopes,
    error,
    errorWithoutPayloads,
    resultChars,
  };
  const given = Object.entries(added).filter(([, value]) => value !== undefined);
  return {
    row: { ...line, ...Object.fromEntries(given), id: String(seq) },
    details: { ...details, ...kept },
  };
}

/**
 * A hash of a request's id, after the number of the run of lines that it is in. With the hash alone, each new line
 * would change another page of the index.
 */
export function requestKey(requestId: string, seq: number): number {
  const hash = createHash('sha256').update(requestId).digest().readUInt32BE(0) >>> 2;
  return Math.floor(seq / REQUEST_KEY_LINES) * 2 ** 30 + hash;
}

/** Every key that the id may have among these lines. */
export function requestKeys(requestId: string, firstSeq: number, lastSeq: number): number[] {
  const runs = Math.floor(lastSeq / REQUEST_KEY_LINES) - Math.floor(firstSeq / REQUEST_KEY_LINES) + 1;
  const first = requestKey(requestId, firstSeq);
  return Array.from({ length: runs }, (_, run) => first + run * 2 ** 30);
}
