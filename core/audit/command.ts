// Writes the audit lines of a command, from its own process.
import type { Logger } from 'pino';
import type { Config } from '../config/schema.js';
import { messageOf } from '../diagnostics/location.js';
import type { AuditFields } from '../model/audit-line.js';
import type { SecretMask } from '../model/entry.js';
import type { PluginHook } from '../model/hooks.js';
import { WorkCounter, within } from '../time/deadline.js';
import { AuditHooks } from './hooks.js';
import { Audit, type AuditFacts } from './index.js';
import { logSink, openSink, type Sink } from './sinks.js';

/** The least wait for the hooks, whatever `limits.shutdownMs` says, since they must first be loaded and started. */
const LEAST_WAIT_MS = 5000;

type Tell = (text: string) => void;

/** For the person who has just typed the command: who did what, without the fields that only tie a log's lines together. */
function terminalSink(tell: Tell): Sink {
  return {
    write({ time, requestId, method, plugin, durationMs, command, caller, outcome, ...fields }) {
      const facts = Object.entries(fields).flatMap(([name, value]) =>
        value === undefined ? [] : `, ${name} ${JSON.stringify(value)}`,
      );
      tell(`Audit: ${command} by ${caller}, ${outcome}${facts.join('')}`);
    },
    close: async () => {},
  };
}

/** Opens the destination and starts the hooks at the first line, so that a command without one does neither. */
export class CommandAudit {
  private audit: Audit | undefined;
  private hooks: Promise<AuditHooks> | undefined;
  private readonly work = new WorkCounter();

  /** `startHooks` never rejects. */
  constructor(
    private readonly config: Config,
    private readonly log: Logger,
    private readonly startHooks: () => Promise<PluginHook<'audit'>[]>,
    private readonly tell: Tell,
  ) {}

  record(facts: AuditFacts, fields: AuditFields, secrets: SecretMask, hasFailed = false): void {
    if (!this.audit) {
      this.audit = new Audit(this.open(), this.log);
      this.hooks = this.startHooks().then(
        (hooks) => new AuditHooks(hooks, this.work, this.config.limits.callMs),
      );
      this.audit.listeners.push((line) => void this.hooks?.then((hooks) => hooks.add(line)));
    }
    this.audit.record({ method: 'command' }, hasFailed ? 'error' : 'ok', {
      ...facts,
      fields: this.audit.addFields({}, fields, secrets),
    });
  }

  async close(): Promise<void> {
    const taken = this.hooks?.then(() => this.work.idle());
    await Promise.all([
      this.audit?.close(),
      within(Math.max(this.config.limits.shutdownMs, LEAST_WAIT_MS), taken, () =>
        this.log.warn("the audit hooks did not take the command's line within limits.shutdownMs"),
      ),
    ]);
  }

  private open(): Sink {
    const { config, log } = this;
    // A command's log is quieter than a host's.
    const hostLog = log.child({}, { level: config.log.level });
    if (!config.audit && process.stderr.isTTY && hostLog.level === 'info') return terminalSink(this.tell);
    try {
      return openSink(config, hostLog);
    } catch (error) {
      // The change has been made, and may be urgent, as a block is.
      const always = log.child({}, { level: 'info' });
      always.error(`${messageOf(error)} The audit line follows here instead.`);
      return logSink(always);
    }
  }
}
