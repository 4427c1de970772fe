// Adds the judgements up into a plan, whose size is bounded however many calls there are.
import { clip, formatTime } from 'flowforge-mcp';
import type { CallRecord, CallRow } from '../calls/types.js';
import type { Doubt } from './doubts.js';
import type { Effect, Judgement } from './judge.js';

/** The newest of the calls that it stands for. */
export interface Example {
  readonly id: string;
  readonly requestId: string;
  readonly time: string;
}

export interface Reason {
  readonly reason: string;
  calls: number;
  /** How these calls were refused before, if they were. */
  readonly was?: Effect;
  readonly example: Example;
}

export interface Change {
  readonly caller: string;
  readonly callerName?: string;
  readonly issuer?: string;
  readonly tool: string;
  calls: number;
  readonly effect: Effect;
  /** The most common first. */
  readonly reasons: Reason[];
}

export interface Unjudged extends Doubt {
  calls: number;
  /** Some of the tools that these calls were to. */
  readonly tools: string[];
  readonly example: Example;
}

export interface Plan {
  readonly changes: readonly Change[];
  /** The calls in `changes`, and those of any changes that are left out for their number. */
  readonly changed: number;
  readonly unjudged: number;
  readonly unjudgedReasons: readonly Unjudged[];
  /** Whether some calls are unjudged because a server could not be listed. */
  readonly isIncomplete: boolean;
  /** All that were read. */
  readonly calls: number;
  readonly from: string | null;
  readonly to: string | null;
  readonly unaskedPlugins: readonly string[];
}

const MOST = { changes: 10_000, reasons: 5, doubts: 100, tools: 10 };

export class Tally {
  private readonly changes = new Map<string, Change>();
  private readonly doubts = new Map<string, Unjudged>();
  private readonly counts = { calls: 0, changed: 0, unjudged: 0 };
  private isIncomplete = false;
  private from: number | null = null;
  private to: number | null = null;

  /** Call it with the newest record first. */
  add(record: CallRecord, judgement: Judgement): void {
    this.counts.calls++;
    this.to ??= record.row.time;
    this.from = record.row.time;
    if (judgement && 'doubt' in judgement) this.addDoubt(record.row, judgement.doubt);
    else if (judgement) this.addChange(record, judgement);
  }

  toPlan(unaskedPlugins: readonly string[]): Plan {
    const changes = [...this.changes.values()].map((one) => ({
      ...one,
      reasons: one.reasons.toSorted(byCalls),
    }));
    const { calls, changed, unjudged } = this.counts;
    return {
      changes: changes.sort(
        (a, b) => byCalls(a, b) || a.caller.localeCompare(b.caller) || a.tool.localeCompare(b.tool),
      ),
      changed,
      unjudged,
      unjudgedReasons: [...this.doubts.values()].sort(byCalls),
      isIncomplete: this.isIncomplete,
      calls,
      from: formatTime(this.from),
      to: formatTime(this.to),
      unaskedPlugins,
    };
  }

  private addChange(
    { row, details }: CallRecord,
    { change, was }: Extract<Judgement, { change: unknown }>,
  ): void {
    this.counts.changed++;
    const { caller, callerName } = row;
    // Two issuers may give one name to two people, while a key that is made anew is the same caller.
    const [issuer, tool, { effect }] = [
      details.caller?.isKey ? undefined : row.issuer,
      String(row.tool),
      change,
    ];
    const key = JSON.stringify([caller, issuer, tool, effect]);
    if (!this.changes.has(key) && this.changes.size < MOST.changes)
      this.changes.set(key, { caller, callerName, issuer, tool, calls: 0, effect, reasons: [] });
    const found = this.changes.get(key);
    if (!found) return;
    found.calls++;
    const reason = clip(change.reason, 1000);
    const same = found.reasons.find((one) => one.was === was && causeOf(one.reason) === causeOf(reason));
    if (same) same.calls++;
    else if (found.reasons.length < MOST.reasons)
      found.reasons.push({ reason, calls: 1, was, example: exampleOf(row) });
  }

  private addDoubt(row: CallRow, { reason, fix, isDown = false }: Doubt): void {
    this.counts.unjudged++;
    this.isIncomplete ||= isDown;
    if (!this.doubts.has(reason) && this.doubts.size < MOST.doubts)
      this.doubts.set(reason, { reason, fix, calls: 0, tools: [], example: exampleOf(row) });
    const found = this.doubts.get(reason);
    if (!found) return;
    found.calls++;
    if (found.tools.length < MOST.tools && !found.tools.includes(String(row.tool)))
      found.tools.push(String(row.tool));
  }
}

/** Problems with the same parameters are one reason, whatever values they quote. */
function causeOf(reason: string): string {
  return reason.replace(/: got .*/g, '').replace(/\.\d+(?=[.:]|$)/gm, '');
}

function exampleOf({ id, requestId, time }: CallRow): Example {
  return { id, requestId, time: String(formatTime(time)) };
}

function byCalls(a: { calls: number }, b: { calls: number }): number {
  return b.calls - a.calls;
}
