// Hands each audit line to the recorder.
import { type AuditDetails, type AuditLine, Hook, inject, OPTIONS, Service, Setup } from 'flowforge-mcp';
import type { Options } from '../options.js';
import type { Retention } from './prune.js';
import { Recorder } from './recorder.js';

/** Keeps the host's recorder open for as long as this config is in force. */
@Service()
class Recording {
  private readonly retention: Retention;

  constructor(
    @inject(Recorder) readonly recorder: Recorder,
    @inject(OPTIONS) { days, maxBytes }: Options,
    @inject(Setup) private readonly setup: Setup,
  ) {
    this.retention = { days, maxBytes };
  }

  init(): void {
    this.recorder.open(this.retention, this.setup.isServing);
  }

  dispose(): Promise<void> {
    return this.recorder.close(this.retention, this.setup.limits.shutdownMs);
  }
}

class RecordHook {
  constructor(@inject(Recording) private readonly recording: Recording) {}

  run(line: AuditLine, details: AuditDetails): void {
    // A mistyped URL, or a browser's look for an icon, is no call, and its line does not even name the path.
    if (line.method === undefined && line.reason?.startsWith('Nothing is here')) return;
    this.recording.recorder.add(line, details);
  }
}

@Hook('audit')
export class RecordLines extends RecordHook {}

@Hook('audit', { payloads: true })
export class RecordPayloads extends RecordHook {}
