// Shows a call's progress: as one bar that is redrawn on a terminal, and as a line for each report elsewhere.
import type { Progress } from '@modelcontextprotocol/client';
import { printable } from './report/printable.js';
import { shown } from './terminal.js';

const BAR_CELLS = 20;
const CLEAR_LINE = '\r\u001b[K';
// With wrapping off, the terminal cuts a long line itself, however wide its characters are.
const unwrapped = (line: string) => `\u001b[?7l${line}\u001b[?7h`;

interface Screen {
  readonly isTTY?: boolean;
  write(text: string): unknown;
}

export class ProgressDisplay {
  private isDrawn = false;

  constructor(private readonly screen: Screen) {}

  show({ progress, total, message = '' }: Progress): void {
    const count = total === undefined ? `${progress}` : `${progress}/${total}`;
    // The count of a wait for a server means nothing.
    const report =
      total === undefined && progress < 1 && message ? message : `[${count}] ${message}`.trimEnd();
    if (!this.screen.isTTY) return void this.screen.write(shown(report, this.screen));
    const line = total ? `${bar(progress / total)} ${count} ${message}` : report;
    this.screen.write(CLEAR_LINE + unwrapped(printable(line)));
    this.isDrawn = true;
  }

  /** Erases the bar, before other output is printed. */
  clear(): void {
    if (this.isDrawn) this.screen.write(CLEAR_LINE);
    this.isDrawn = false;
  }
}

function bar(share: number): string {
  const filled = Math.round(Math.min(1, Math.max(0, share)) * BAR_CELLS);
  return '█'.repeat(filled).padEnd(BAR_CELLS, '░');
}
