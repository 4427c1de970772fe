import { pipeline, Readable, type Transform } from 'node:stream';
import { createBrotliDecompress, createGunzip, createInflate, createInflateRaw } from 'node:zlib';
import { Download, type DownloadBudget } from './budget.js';
import { NetworkError, toNetworkError } from './network-error.js';

const MOST_ENCODINGS = 3;
/** Each is given the first byte: many servers send `deflate` without the zlib header that it should have. */
const DECOMPRESSORS = new Map<string, (first: number) => Transform>([
  ['gzip', () => createGunzip()],
  ['x-gzip', () => createGunzip()],
  ['br', () => createBrotliDecompress()],
  ['deflate', (first) => ((first & 0x0f) === 8 ? createInflate() : createInflateRaw())],
]);
const UNSUPPORTED = /^(zstd|(x-)?compress)$/;

/** A body as it comes off the connection. */
export class Body extends Readable {
  private failure?: NetworkError;

  /** Unlike `destroy`, this lets the reader have what did arrive, such as the last whole event of a stream. */
  cut(failure: NetworkError): void {
    this.failure = failure;
    this.push(null);
  }

  async *chunks(): AsyncGenerator<Buffer> {
    yield* this;
    if (this.failure) throw this.failure;
  }
}

/** An answer whose body is still arriving. Reading it rejects with a `NetworkError` if it is cut short. */
export class HttpResponse {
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

  /** The body as it arrives, decompressed. Leaving the loop early drops the rest. */
  async *chunks(): AsyncGenerator<Buffer> {
    const encodings = this.headers.get('content-encoding')?.toLowerCase().split(',') ?? [];
    try {
      if (encodings.length > MOST_ENCODINGS)
        throw new NetworkError('BAD_ENCODING', `the answer is compressed over ${MOST_ENCODINGS} times`);
      yield* encodings.reduceRight(decompress, this.stream.chunks());
    } catch (error) {
      this.signal?.throwIfAborted();
      throw toNetworkError(error, true);
    } finally {
      this.discard();
    }
  }

  /** The whole body. It rejects with the code `TOO_LARGE` past `limit` bytes, and `NO_ROOM` if the budget drops it. */
  async read(limit: number, budget?: DownloadBudget): Promise<Buffer> {
    const download = new Download(limit, budget, (error) => this.discard(error));
    try {
      for await (const chunk of this.chunks()) if (!download.add(chunk)) break;
      return download.take();
    } finally {
      download.clear();
    }
  }

  /** Up to `limit` bytes of the body, for one that only explains a failure. It never rejects. */
  async readStart(limit: number): Promise<Buffer> {
    const chunks: Buffer[] = [];
    let size = 0;
    try {
      for await (const chunk of this.chunks()) {
        chunks.push(chunk);
        size += chunk.length;
        if (size >= limit) break;
      }
    } catch {
      // The status says enough.
    }
    return Buffer.concat(chunks, Math.min(size, limit));
  }

  /** Drops what is left of the body. Whoever is reading it gets `reason`. */
  discard(reason?: NetworkError): void {
    this.stream.destroy(reason);
  }
}

async function* decompress(source: AsyncGenerator<Buffer>, encoding: string): AsyncGenerator<Buffer> {
  const create = DECOMPRESSORS.get(encoding.trim());
  if (UNSUPPORTED.test(encoding.trim()))
    throw new NetworkError(
      'BAD_ENCODING',
      `the answer is compressed as ${encoding}, which was not asked for`,
    );
  // Servers also write "identity", "none" or a charset here.
  if (!create) return yield* source;
  const first = await source.next();
  // An answer to HEAD names an encoding, and has no body.
  if (first.done) return;
  const decompressor = create(first.value[0] as number);
  decompressor.write(first.value);
  yield* pipeline(source, decompressor, () => {});
}
