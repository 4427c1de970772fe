// The callers' secrets that a plugin was given last, for its own log, which does not know whose call a line is from.
import { LONG_SECRET } from './encodings.js';
import { Secrets } from './secrets.js';

// Each is searched for in every line, and others choose their number and length.
const MAX_COUNT = 500;
const MAX_CHARS = 512 * 1024;

export class RecentSecrets {
  /** Least recently given first. A set for each, so that one more does not mean encoding all again. */
  private readonly all = new Map<string, Secrets>();
  private chars = 0;

  /** A short one is left out, or anyone could blot a common word out of everyone's lines. */
  add(secret: string): void {
    if (secret.length < LONG_SECRET) return;
    const known = this.all.get(secret);
    if (!this.all.delete(secret)) this.chars += secret.length;
    this.all.set(secret, known ?? new Secrets().add(secret));
    for (const oldest of this.all.keys()) {
      if (oldest === secret || (this.all.size <= MAX_COUNT && this.chars <= MAX_CHARS)) break;
      this.all.delete(oldest);
      this.chars -= oldest.length;
    }
  }

  get secrets(): Secrets {
    return new Secrets().child(...this.all.values());
  }
}
