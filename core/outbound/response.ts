// An HTTP response whose body is streamed, decompressed and read within a size limit.
import { Readable } from 'node:stream';
import { Download, type DownloadBudget } from './budget.js';
import { decompress } from './decompress.js';
import { type NetworkError, toNetworkError } from './network-error.js';

/** A body as it comes off the connection. */
export class Body extends Readable {
  private failure?: NetworkError;

  /** Unlike `destroy`, this first lets the reader have what did arrive, such as the last whole event of a stream. */
  failAfterBuffered(failure: NetworkError): void {
    this.failure = failure;
    this.push(null);
  }

  async *chunks(): AsyncGenerator<Buffer> {
    yield* this;
    if (this.failure) throw this.failure;
  }
}

/** A response whose body is still arriving. Reading it rejects with a `NetworkError` if it is cut short. */
export class HttpResponse {
  private dropReason?: NetworkError;

  constructor(
    readonly status: number,
    readonly headers: Headers,
    private readonly stream: Body,
    private readonly signal?: AbortSignal,
  ) {}

  get ok(): boolean {
    return this.status < 300;
  }

  /** How long `Retry-After` says to wait, whether it gives seconds or a date. */
  get retryAfterMs(): number | undefined {
    const value = this.headers.get('retry-after') ?? '';
    const ms = /^\d+(\.\d+)?$/.test(value) ? Number(value) * 1000 : Date.parse(value) - Date.now();
    return Number.isFinite(ms) ? Math.max(ms, 0) : undefined;
  }

  /** The body as it arrives, decompressed. Leaving the loop early drops the rest. Decoders count toward `download`. */
  async *chunks(download?: Download): AsyncGenerator<Buffer> {
    const reserve = (bytes: number) => {
      download?.reserve(bytes, (reason) => this.discard(reason));
      this.throwIfStopped();
    };
    try {
      const encoding = this.headers.get('content-encoding');
      for await (const chunk of decompress(this.stream.chunks(), encoding, reserve)) {
        yield chunk;
        // A decoder may have much more to give, although the connection is done.
        this.throwIfStopped();
      }
    } catch (error) {
      this.throwIfStopped();
      throw toNetworkError(error, true);
    } finally {
      download?.release();
      this.discard();
    }
  }

  /** The whole body. It rejects with the code `TOO_LARGE` past `limit` bytes, and `NO_ROOM` if the budget drops it. */
  async read(limit: number, budget?: DownloadBudget): Promise<Buffer> {
    const download = new Download(limit, budget, (error) => this.discard(error));
    try {
      for await (const chunk of this.chunks(download)) if (!download.add(chunk)) break;
      return download.take();
    } finally {
      download.clear();
    }
  }

  /** Up to `limit` bytes of a body that only explains a failure, or none if the budget drops it. It never rejects. */
  async readStart(limit: number, budget?: DownloadBudget): Promise<Buffer> {
    const download = new Download(limit, budget, (error) => this.discard(error));
    let left = limit;
    try {
      for await (const chunk of this.chunks(download)) {
        download.add(chunk.subarray(0, left));
        left -= chunk.length;
        if (left <= 0) break;
      }
    } catch {
      // The caller still has the status to report.
    }
    if (this.dropReason) download.clear();
    return download.take();
  }

  /** Drops what is left of the body. Whoever is reading it gets `reason`. */
  discard(reason?: NetworkError): void {
    this.dropReason ??= reason;
    this.stream.destroy(reason);
  }

  private throwIfStopped(): void {
    this.signal?.throwIfAborted();
    if (this.dropReason) throw this.dropReason;
  }
}
