// Writes the audit lines of a command, from its own process.
import { userInfo } from 'node:os';
import type { Logger } from 'pino';
import type { Config } from '../config/schema.js';
import { messageOf } from '../diagnostics/location.js';
import { Audit, type AuditFacts } from './index.js';
import { logSink, openSink, type Sink } from './sinks.js';

/** The system's name for the user of this process. Not from the environment, which that user chooses. */
export function systemUser(): string {
  try {
    return userInfo().username;
  } catch {
    // A container may run under a uid that has no name.
    return `uid ${process.getuid?.()}`;
  }
}

/** Opens the destination at the first line, so that a command without one makes no file. */
export class CommandAudit {
  private audit: Audit | undefined;

  constructor(
    private readonly config: Config,
    private readonly log: Logger,
  ) {}

  record(facts: AuditFacts): void {
    this.audit ??= new Audit(this.open());
    this.audit.record({ method: 'command' }, 'ok', facts);
  }

  async close(): Promise<void> {
    await this.audit?.close();
  }

  private open(): Sink {
    const { config, log } = this;
    try {
      // A command's log is quieter than a host's.
      return openSink(config, log.child({}, { level: config.log.level }));
    } catch (error) {
      // The change has been made, and may be urgent, as a block is.
      const always = log.child({}, { level: 'info' });
      always.error(`${messageOf(error)} The audit line follows here instead.`);
      return logSink(always);
    }
  }
}
