// The progress and log lines of one run.
import type { Entry, SecretMask } from '../model/entry.js';
import type { Invocation, Notice } from '../model/invocation.js';
import type { Progress } from '../model/mcp.js';
import { whileAccepted } from './gate.js';
import { maskValue } from './masking.js';

/** What notices need of their run. */
interface SendingRun {
  readonly invocation: Invocation;
  readonly entry: Entry;
  readonly secrets: SecretMask | undefined;
  readonly onProgress: (() => void) | undefined;
  isStillAllowed(): boolean;
}

/** Progress must increase. The host counts 0, 0.001, 0.002…, so that it stays below the tool's own numbers. */
export function nextProgress(last: number | undefined): number {
  return last === undefined ? 0 : Math.round(last * 1000 + 1) / 1000;
}

/** They go only to a caller who may still have them, without the plugin's secrets, and progress always increases. */
export class Notices {
  /** The last `progress` that the plugin reported. */
  progress: number | undefined;
  /** The last one that the host chose itself, for a wait or to stay above one. */
  hostProgress: number | undefined;

  constructor(private readonly run: SendingRun) {}

  get lastProgress(): number | undefined {
    const { progress, hostProgress } = this;
    return hostProgress === undefined ? progress : Math.max(hostProgress, progress ?? -Infinity);
  }

  emit(notice: Notice): void {
    if (notice.type === 'progress') {
      const { progress } = notice.progress;
      this.run.onProgress?.();
      if (!Number.isFinite(progress) || progress <= (this.progress ?? -Infinity)) return;
      this.progress = progress;
      if (progress <= (this.hostProgress ?? -Infinity)) return void this.sendNextProgress(notice.progress);
    }
    this.send(notice);
  }

  emitWaiting(message: string): void {
    const { parent, task } = this.run.invocation;
    if (task) return;
    if (parent) parent.onWaiting?.(message);
    else this.sendNextProgress({ message });
  }

  private sendNextProgress(report: Omit<Progress, 'progress'>): void {
    const last = this.lastProgress;
    const progress = nextProgress(last);
    if (last !== undefined && !(progress > last && Number.isFinite(progress))) return;
    this.hostProgress = progress;
    this.send({ type: 'progress', progress: { ...report, progress } });
  }

  private send(notice: Notice): void {
    const { run } = this;
    const { invocation, entry } = run;
    whileAccepted(invocation.sender, () => {
      try {
        if (run.isStillAllowed()) invocation.emit(maskValue(notice, run.secrets));
      } catch (err) {
        entry.owner.log.warn({ err }, 'a notification could not be sent');
      }
    });
  }
}
