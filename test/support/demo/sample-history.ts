// A plugin of the demo. It copies the first calls of each kind into the past week, under sample callers.
import { randomUUID } from 'node:crypto';
import { type AuditDetails, type AuditLine, definePlugin, Hook, inject } from 'flowforge-mcp';

const HOUR_MS = 3_600_000;
const HOURS = 7 * 24;
const KINDS = 10;
const CALLERS = ['support-bot', 'oncall@example.com', 'support-bot', 'billing@example.com', 'nightly-report'];

interface Recorder {
  add(line: AuditLine, details: AuditDetails): void;
  flush(): Promise<void>;
}

/** Earlier items come up more often. */
const pick = <T>(items: T[]) => items[Math.floor(Math.random() ** 2 * items.length)] as T;

@Hook('audit', { payloads: true })
class SampleHistory {
  private readonly seen: [AuditLine, AuditDetails][] = [];

  constructor(@inject('history:recorder') private readonly recorder: Recorder) {}

  async run(line: AuditLine, details: AuditDetails) {
    if (line.tool && this.seen.length < KINDS && this.seen.push([line, details]) === KINDS) await this.fill();
  }

  private async fill() {
    const good = this.seen.filter(([{ outcome }]) => outcome === 'ok');
    const bad = this.seen.filter(([{ outcome }]) => outcome !== 'ok');
    const now = Date.now();
    for (let ago = HOURS; ago > 0; ago--) {
      const start = now - ago * HOUR_MS;
      const busy = 1.2 + Math.sin(((new Date(start).getHours() - 8) / 12) * Math.PI);
      const isOutage = ago === 9;
      const count = Math.round(busy * (ago > 24 ? 25 : 90) * (0.8 + 0.4 * Math.random()));
      for (let at = 0; at < count; at++) {
        const [line, details] = pick(Math.random() < (isOutage ? 0.4 : 0.02) ? bad : good);
        const time = Math.round(start + ((at + Math.random()) / count) * HOUR_MS);
        const durationMs = Math.round((isOutage ? 90 : 30) * Math.exp(Math.random() + Math.random()));
        const sample = {
          time,
          durationMs,
          requestId: randomUUID(),
          caller: pick(CALLERS),
          session: undefined,
        };
        this.recorder.add({ ...line, ...sample }, details);
      }
      if (ago % 12 === 1) await this.recorder.flush();
    }
  }
}

export default definePlugin({
  name: 'sample-history',
  dependsOn: ['flowforge-mcp/history'],
  hooks: [SampleHistory],
});
