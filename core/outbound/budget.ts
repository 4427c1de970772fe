// Bounds the memory of the answers that are arriving from mounted servers and APIs (`limits.downloadBytes`).
import { Budget } from '../model/budget.js';
import { sizeOfJson } from '../model/size.js';
import { NetworkError } from './network-error.js';

/** An answer up to this size is not counted and never dropped, as its socket's buffers hold as much. */
const FREE_BYTES = 64 * 1024;
/** An answer up to this size is dropped only once the limit is passed by `RESERVE_BYTES`. */
const SMALL_BYTES = 1024 * 1024;
const RESERVE_BYTES = 128 * 1024 * 1024;
const STALLED_MS = 1000;
/** Each chunk costs memory besides its bytes, so those of an answer that trickles in are joined. */
const MAX_LOOSE_CHUNKS = 1024;
/** A parsed answer may take this many times the limit on its bytes. */
const PARSED_FACTOR = 8;
/** No character of JSON adds more than this to `sizeOfJson`. */
const MAX_PER_CHARACTER = 200;

/** Whether an answer of at most `limit` bytes is safe to parse. Millions of `{}` take sixty times their length. */
export function isSafeToParse(json: string, limit: number): boolean {
  const most = PARSED_FACTOR * limit;
  return json.length * MAX_PER_CHARACTER <= most || sizeOfJson(json) <= most;
}

/** The bytes of each answer that counts, in the whole process. It has no limit of its own: each source brings its config's. */
const arriving = new Budget<Download>();

/**
 * One server's or API's access to `limits.downloadBytes`, which all the answers that are arriving share. When they
 * pass it, the source that holds the most loses one, so a source that stalls cannot keep the others out.
 */
export class DownloadBudget {
  constructor(readonly sharedBytes: number) {}

  /** Collects answers of up to `limit` bytes, one at a time. `onDropped` is called as soon as one is dropped. */
  open(limit: number, onDropped?: (reason: NetworkError) => void): Download {
    return new Download(limit, this, onDropped);
  }
}

/** The bytes of one answer or message, while it arrives. */
export class Download {
  lastChunkAt = 0;
  private chunks: Buffer[] = [];
  private loose = 0;
  private size = 0;
  private failure?: NetworkError;
  private reserved?: { readonly bytes: number; readonly free: (reason: NetworkError) => void };

  constructor(
    private readonly limit: number,
    readonly budget?: DownloadBudget,
    private readonly onDropped?: (reason: NetworkError) => void,
  ) {}

  /** False if the answer has been dropped, now or earlier. */
  add(chunk: Buffer): boolean {
    if (this.failure) return false;
    this.chunks.push(chunk);
    this.size += chunk.length;
    if (++this.loose === MAX_LOOSE_CHUNKS) {
      this.chunks.push(Buffer.concat(this.chunks.splice(-this.loose)));
      this.loose = 0;
    }
    if (this.size > this.limit)
      this.drop(new NetworkError('TOO_LARGE', `the answer has more than ${this.limit} bytes`));
    else this.grow();
    return !this.failure;
  }

  /** Also counts a decompressor's memory, across answers, until `release`. `free` must destroy that decompressor. */
  reserve(bytes: number, free: (reason: NetworkError) => void): void {
    this.reserved = { bytes: bytes + (this.reserved?.bytes ?? 0), free };
    this.grow();
  }

  release(): void {
    this.reserved = undefined;
    this.recount();
  }

  /** Gives the answer, or throws why it was dropped. Either way, the next one can begin. */
  take(): Buffer {
    const { chunks, failure } = this;
    this.clear();
    if (failure) throw failure;
    return chunks.length === 1 ? (chunks[0] as Buffer) : Buffer.concat(chunks);
  }

  /** Gives its bytes back to the budget. Call it when no more will come. */
  clear(): void {
    this.chunks = [];
    this.loose = 0;
    this.size = 0;
    this.failure = undefined;
    this.recount();
  }

  drop(reason: NetworkError): void {
    const { reserved } = this;
    this.reserved = undefined;
    this.clear();
    this.failure = reason;
    reserved?.free(reason);
    this.onDropped?.(reason);
  }

  private grow(): void {
    if (!this.budget || !this.recount()) return;
    this.lastChunkAt = performance.now();
    makeRoom(this.budget.sharedBytes);
  }

  /** Whether it now counts against the limit. */
  private recount(): boolean {
    const bytes = this.size + (this.reserved?.bytes ?? 0);
    const counts = this.budget !== undefined && bytes > FREE_BYTES;
    arriving.set(counts ? bytes : 0, this);
    return counts;
  }
}

/** Drops answers until the rest fit. One that arrives alone is never dropped. */
function makeRoom(sharedBytes: number): void {
  while (arriving.used > sharedBytes && arriving.byOwner.size > 1) {
    const least = arriving.used > sharedBytes + RESERVE_BYTES ? 0 : SMALL_BYTES;
    const candidates = [...arriving.byOwner].filter(([, size]) => size > least) as [Download, number][];
    if (candidates.length === 0) return;
    const message = 'there was no room for the answer while other large ones arrived (limits.downloadBytes)';
    nextToDrop(candidates).drop(new NetworkError('NO_ROOM', message));
  }
}

/** The largest answer of the source that holds the most, or its largest stalled one if it has any. */
function nextToDrop(candidates: readonly [Download, number][]): Download {
  const held = new Budget<DownloadBudget>();
  for (const [{ budget }, size] of candidates) held.add(size, budget);
  const [heaviest] = largest([...held.byOwner]);
  const own = candidates.filter(([{ budget }]) => budget === heaviest);
  const stalled = own.filter(([{ lastChunkAt }]) => performance.now() - lastChunkAt > STALLED_MS);
  return largest(stalled.length > 0 ? stalled : own)[0];
}

function largest<T>(entries: readonly [T, number][]): [T, number] {
  return entries.reduce((most, entry) => (entry[1] >= most[1] ? entry : most));
}
