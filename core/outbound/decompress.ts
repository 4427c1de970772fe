// Decompresses a response body (gzip, deflate, Brotli) as it streams.
import type { Transform } from 'node:stream';
import { createBrotliDecompress, createGunzip, createInflate, createInflateRaw } from 'node:zlib';
import { NetworkError } from './network-error.js';

const MAX_ENCODINGS = 3;
/** Each is given the first byte: many servers send `deflate` without the zlib header that it should have. */
const DECOMPRESSORS = new Map<string, (first: number) => Transform>([
  ['gzip', () => createGunzip()],
  ['x-gzip', () => createGunzip()],
  ['br', () => createBrotliDecompress()],
  ['deflate', (first) => ((first & 0x0f) === 8 ? createInflate() : createInflateRaw())],
]);
const UNSUPPORTED = /^(zstd|(x-)?compress)$/;

type Chunks = AsyncGenerator<Buffer>;
/** Reserves the memory that a decoder is about to take. Throws if the download budget is used up. */
type Reserve = (bytes: number) => void;

/** `header` is the `Content-Encoding`. A truncated body yields all that did arrive, and then throws. */
export function decompress(body: Chunks, header: string | null, reserve: Reserve): Chunks {
  const encodings = header?.toLowerCase().split(',') ?? [];
  if (encodings.length > MAX_ENCODINGS)
    throw new NetworkError('BAD_ENCODING', `the answer is compressed over ${MAX_ENCODINGS} times`);
  return encodings.reduceRight((source, encoding) => decode(source, encoding.trim(), reserve), body);
}

async function* decode(source: Chunks, encoding: string, reserve: Reserve): Chunks {
  if (UNSUPPORTED.test(encoding))
    throw new NetworkError(
      'BAD_ENCODING',
      `the answer is compressed as ${encoding}, which was not asked for`,
    );
  const create = DECOMPRESSORS.get(encoding);
  // Servers also write "identity", "none" or a charset here.
  if (!create) return yield* source;
  const first = await source.next();
  // An answer to HEAD names an encoding, and has no body.
  if (first.done) return;
  if (encoding === 'br') reserve(brotliWindow(first.value));
  const decompressor = create(first.value[0] as number);
  void feed(decompressor, first.value, source);
  try {
    yield* decompressor;
  } catch (error) {
    // A stream's iterator skips what was buffered when the stream failed.
    const rest: Buffer | null = decompressor.read();
    if (rest) yield rest;
    throw error;
  } finally {
    source.return(undefined).catch(() => {});
  }
}

/** Unlike `pipeline`, this lets each chunk be decoded before the end or failure that follows it. */
async function feed(decompressor: Transform, first: Buffer, rest: Chunks): Promise<void> {
  const write = (chunk: Buffer) => new Promise((resolve) => decompressor.write(chunk, resolve));
  try {
    await write(first);
    for await (const chunk of rest) await write(chunk);
    decompressor.end();
  } catch (error) {
    decompressor.destroy(error as Error);
  }
}

/** A Brotli stream's window size, up to 16 MiB, or its length if it has one block (RFC 7932, 9.1 and 9.2). */
function brotliWindow(start: Buffer): number {
  let position = 0;
  const read = (bits: number) => {
    let value = 0;
    for (let bit = 0; bit < bits; bit++, position++)
      value |= (((start[position >> 3] ?? 0) >> (position & 7)) & 1) << bit;
    return value;
  };
  const readWindowBits = () => {
    if (read(1) === 0) return 16;
    const large = read(3);
    return large ? 17 + large : 8 + (read(3) || 9);
  };
  const window = 2 ** readWindowBits();
  const [isLast, isEmpty, nibbles] = [read(1), read(1), 4 + read(2)];
  const length = isEmpty ? 0 : 1 + read(4 * nibbles);
  return isLast && position <= 8 * start.length ? Math.min(length, window) : window;
}
