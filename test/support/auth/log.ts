import { type Logger, pino } from 'pino';
import { onTestFinished, vi } from 'vitest';

export interface LogLine {
  level: number;
  msg: string;
  [field: string]: unknown;
}

/** A logger that keeps what it is given. */
export function recordingLog(): { log: Logger; lines: LogLine[] } {
  const lines: LogLine[] = [];
  return { lines, log: pino({ level: 'debug' }, { write: (line) => void lines.push(JSON.parse(line)) }) };
}

/** What hosts in this process log until the test ends. */
export function captureLog(): LogLine[] {
  const lines: LogLine[] = [];
  const stderr = vi.spyOn(process.stderr, 'write').mockImplementation((text) => {
    if (String(text).startsWith('{')) lines.push(JSON.parse(String(text)));
    return true;
  });
  onTestFinished(() => stderr.mockRestore());
  return lines;
}
