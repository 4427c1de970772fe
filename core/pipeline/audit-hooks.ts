// Runs plugins' `audit` hooks, off the path of the call.
import { setImmediate } from 'node:timers/promises';
import type { AuditLine } from '../model/audit-line.js';
import { frozenCopy } from '../model/frozen.js';
import type { PluginHook } from '../model/hooks.js';
import { within } from '../time/deadline.js';
import type { PipelineHost } from './host.js';

/** A hook that is slower than the calls must not fill the memory. */
const MAX_PENDING_LINES = 10_000;

const backlogs = new WeakMap<PluginHook<'audit'>, { pending: number; dropped: number }>();

/** Gives a line to every plugin's `audit` hooks. The call does not wait for them, but a reload or a shutdown does. */
export function runAuditHooks({ settings, calls }: PipelineHost['current'], line: AuditLine): void {
  for (const hook of settings.hooks.audit) {
    const { className, owner } = hook;
    const backlog = backlogs.get(hook) ?? { pending: 0, dropped: 0 };
    backlogs.set(hook, backlog);
    if (backlog.pending >= MAX_PENDING_LINES) {
      if (backlog.dropped++ === 0) owner.log.error(`${className} is too slow, and misses audit lines`);
      continue;
    }
    const copy = frozenCopy(line);
    const late = () => owner.log.warn(`${className} took over ${settings.callMs} ms for an audit line`);
    backlog.pending++;
    calls.begin();
    void setImmediate()
      .then(() => within(settings.callMs, hook.run(copy, {}), late))
      .catch((err) => owner.log.error({ err }, `${className} failed on an audit line`))
      .finally(() => {
        calls.end();
        if (--backlog.pending > 0 || backlog.dropped === 0) return;
        owner.log.error(`${className} missed ${backlog.dropped} audit lines`);
        backlog.dropped = 0;
      });
  }
}
