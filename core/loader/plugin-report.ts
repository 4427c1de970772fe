// What one instance of a plugin has reported for the operator: its last error, and the end of a process's output.
import { stripVTControlCharacters } from 'node:util';
import type { PluginStatus, Reporter } from '../authoring/host-control.js';
import { fitForLog } from '../diagnostics/log.js';
import { clip } from '../model/json.js';
import type { Secrets } from '../secrets/secrets.js';

const KEPT_CHARS = 16_000;
const MAX_LINES = 50;
const LINE_CHARS = 500;

export class PluginReport implements Reporter {
  lastError: PluginStatus['lastError'];
  mayHavePayloads: true | undefined;
  isWatched = false;
  /** Set while a start outlasts `init()`. It never rejects. */
  pendingStart: Promise<void> | undefined;
  private written = '';
  private shown: string[] | undefined = [];

  constructor(private readonly secrets: Secrets) {}

  starting(done: Promise<unknown>): void {
    const pending = Promise.allSettled([this.pendingStart, done]).then(() => {
      if (this.pendingStart === pending) this.pendingStart = undefined;
    });
    this.pendingStart = pending;
  }

  error(message: string): void {
    this.lastError = { time: Date.now(), message: this.mask(String(message)) };
  }

  output(text: string, mayHavePayloads = false): void {
    if (mayHavePayloads) this.mayHavePayloads = true;
    const all = this.written + text;
    // The part of a line or word that is left by a cut may be a part of a secret, which masking would miss.
    this.written = all.length > KEPT_CHARS ? all.slice(-KEPT_CHARS).replace(/^[^\n]*\n(?=.)|^\S*/, '') : all;
    this.shown = undefined;
  }

  /** Masked only now, as a secret may have come in two pieces. */
  get lines(): string[] {
    this.shown ??= this.mask(stripVTControlCharacters(this.written))
      .split(/[\r\n]+/)
      .filter((line) => line.trim())
      .slice(-MAX_LINES)
      .map((line) => clip(line, LINE_CHARS));
    return this.shown;
  }

  private mask(text: string): string {
    return fitForLog(this.secrets.mask(text));
  }
}
