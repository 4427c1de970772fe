// The hooks that redact what a call sends: its result, and its progress, log lines and questions; and what is recorded of it.
import { type Call, type CallNotice, type CallResult, Hook, inject, type TextSource } from 'flowforge-mcp';
import { Recipients } from './recipients.js';
import { Redaction } from './redaction.js';

@Hook('afterCall')
export class RedactResults {
  constructor(
    @inject(Redaction) private readonly redaction: Redaction,
    @inject(Recipients) private readonly recipients: Recipients,
  ) {}

  async run(call: Call, result: CallResult): Promise<CallResult | undefined> {
    const redacted = await this.redaction.ofResult(call, result);
    if (redacted) await this.recipients.add(call);
    return redacted;
  }
}

@Hook('notice')
export class RedactNotices {
  constructor(
    @inject(Redaction) private readonly redaction: Redaction,
    @inject(Recipients) private readonly recipients: Recipients,
  ) {}

  run(call: Call, notice: CallNotice): CallNotice | undefined {
    const redacted = this.redaction.ofNotice(call, notice);
    if (redacted) void this.recipients.add(call);
    return redacted;
  }
}

@Hook('auditText')
export class RedactRecords {
  constructor(@inject(Redaction) private readonly redaction: Redaction) {}

  run(text: string, source: TextSource): string | undefined {
    return this.redaction.ofRecorded(text, source);
  }
}
