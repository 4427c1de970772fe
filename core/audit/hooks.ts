// Gives audit lines to plugins' `audit` hooks, in batches and off the path of the call.

import type { AuditDetails, AuditLine } from '../model/audit-line.js';
import type { Caller } from '../model/caller.js';
import { frozenCopy } from '../model/frozen.js';
import type { PluginHook } from '../model/hooks.js';
import { perObject } from '../model/memoize.js';
import { schemaDigestOf } from '../schema/schema-digest.js';
import { type WorkCounter, within } from '../time/deadline.js';
import { describeCaller } from './caller.js';
import { argumentsIn, charsOf, type Evidence, errorIn, resultIn } from './details.js';
import type { GuardDigests } from './guard-digests.js';
import { PAYLOAD } from './keep.js';
import { withoutPayloads } from './without-payloads.js';

/** A hook that is slower than the calls must not fill the memory. */
const MAX_PENDING = { lines: 10_000, withPayloads: 2000 };

interface Described {
  readonly line: AuditLine;
  readonly details: AuditDetails;
  readonly withPayloads: AuditDetails;
}

interface Backlog {
  readonly hook: PluginHook<'audit'>;
  pending: number;
  dropped: number;
}

export class AuditHooks {
  private readonly backlogs: readonly Backlog[];
  private readonly wantsPayloads: boolean;
  private readonly describeCaller: (caller: Caller) => AuditDetails['caller'];
  private queue: (() => Described)[] = [];

  /** `work` counts what a reload or a shutdown must wait for. `claims` are those that the hooks get. */
  constructor(
    hooks: readonly PluginHook<'audit'>[],
    private readonly work: WorkCounter,
    private readonly callMs: number,
    claims: readonly (readonly string[] | 'all')[] = [],
    private readonly guardDigests?: GuardDigests,
  ) {
    this.backlogs = hooks.map((hook) => ({ hook, pending: 0, dropped: 0 }));
    this.wantsPayloads = hooks.some(({ payloads }) => payloads);
    const paths = [...new Set(claims.flatMap((some) => (some === 'all' ? [] : some)))];
    this.describeCaller = perObject((caller) => describeCaller(caller, paths, claims.includes('all')));
  }

  /** The details are made once the call has been answered. An outer call may change a nested one's result, so that is read now. */
  add(line: AuditLine, evidence: Evidence = {}): void {
    const nested = line.parent === undefined ? undefined : this.describe(line, evidence);
    if (this.queue.push(nested ? () => nested : () => this.describe(line, evidence)) > 1) return;
    this.work.begin();
    setImmediate(() => this.flush());
  }

  private describe(line: AuditLine, evidence: Evidence): Described {
    const { caller, entry, result, isRepeat } = evidence;
    try {
      const error = errorIn(evidence);
      const guards = entry?.kind === 'tool' ? this.guardDigests?.(entry) : undefined;
      const details = Object.freeze({
        caller: caller && this.describeCaller(caller),
        error,
        errorWithoutPayloads: error && withoutPayloads(error, evidence),
        resultChars: result && charsOf(result),
        isRepeat: isRepeat || undefined,
        schemaDigest: entry?.kind === 'tool' ? schemaDigestOf(entry) : undefined,
        guardDigests: guards?.size ? Object.freeze([...guards.values()]) : undefined,
      });
      const withPayloads = this.wantsPayloads
        ? frozenCopy({ ...details, arguments: argumentsIn(evidence, PAYLOAD), result: resultIn(evidence) })
        : details;
      return { line: frozenCopy(line), details, withPayloads };
    } catch {
      // A getter in a plugin's result may throw, and its error may hold a secret.
      const { requestId } = line;
      entry?.owner.log.warn(
        { requestId },
        'a result could not be read, so its audit line has no details of it',
      );
      return this.describe(line, result ? { ...evidence, result: undefined } : {});
    }
  }

  private flush(): void {
    const batch = this.queue.map((describe) => describe());
    this.queue = [];
    for (const backlog of this.backlogs) {
      const { className, owner, payloads, run } = backlog.hook;
      // Only earlier batches count, so that a hook which keeps up misses nothing of a burst.
      if (backlog.pending >= MAX_PENDING[payloads ? 'withPayloads' : 'lines']) {
        if (backlog.dropped === 0) owner.log.error(`${className} is too slow, and misses audit lines`);
        backlog.dropped += batch.length;
        continue;
      }
      const report = (err: unknown) => owner.log.error({ err }, `${className} failed on an audit line`);
      const running: Promise<unknown>[] = [];
      for (const { line, details, withPayloads } of batch) {
        try {
          const returned = run(line, payloads ? withPayloads : details);
          if (typeof Object(returned).then === 'function')
            running.push(Promise.resolve(returned).catch(report));
        } catch (err) {
          report(err);
        }
      }
      if (running.length > 0) void this.follow(backlog, running);
    }
    this.work.end();
  }

  private async follow(backlog: Backlog, running: readonly Promise<unknown>[]): Promise<void> {
    const { className, owner } = backlog.hook;
    backlog.pending += running.length;
    this.work.begin();
    await within<unknown>(this.callMs, Promise.all(running), () =>
      owner.log.warn(`${className} took over ${this.callMs} ms for an audit line`),
    );
    this.work.end();
    backlog.pending -= running.length;
    if (backlog.pending > 0 || backlog.dropped === 0) return;
    owner.log.error(`${className} missed ${backlog.dropped} audit lines`);
    backlog.dropped = 0;
  }
}
