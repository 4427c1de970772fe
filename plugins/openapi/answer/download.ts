/** This much of each answer always has room. */
const FREE_BYTES = 1024 * 1024;

/** From every API. */
let arriving = 0;

/** A whole body, or why not. The rest of one that is refused is not downloaded. */
export async function download(
  { body }: Response,
  limit: number,
  sharedBytes: number,
): Promise<Buffer | 'too large' | 'no room'> {
  const chunks: Uint8Array[] = [];
  let size = 0;
  try {
    for await (const chunk of body ?? []) {
      chunks.push(chunk);
      size += chunk.length;
      arriving += chunk.length;
      if (size > limit) return 'too large';
      if (size > FREE_BYTES && arriving > Math.max(sharedBytes, size)) return 'no room';
    }
    return Buffer.concat(chunks, size);
  } finally {
    arriving -= size;
  }
}
