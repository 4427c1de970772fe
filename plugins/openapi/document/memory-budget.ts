import { configError } from '../errors.js';

const MOST_BYTES = 640_000_000;

/** Adds up what a document's files take once parsed, so that it is refused before it fills the heap. */
export class MemoryBudget {
  private bytes = 0;

  /** Takes an estimate from `sizeOf` or `sizeOfJson`. */
  spend(bytes: number): void {
    this.bytes += bytes;
    if (this.bytes <= MOST_BYTES) return;
    throw configError(
      'openapi-too-large',
      'The document has so many values that it would take over 640 MB of memory. Split it.',
    );
  }
}
