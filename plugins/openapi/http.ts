/** A header's or a cookie's name. */
export const TOKEN = /^[\w!#$%&'*+.^`|~-]+$/;
export const HEADER_VALUE = /^[\t\x20-\x7e\xa0-\xff]*$/;
export const MEDIA_TYPE = /^[\w.+-]+\/[\w.+-]+(\s*;[\x20-\x7e]*)?$/;
/** Headers that belong to the connection or to the body's framing. Nobody may choose them. */
export const FRAMING_HEADER =
  /^(host|connection|keep-alive|upgrade|expect|te|trailer|transfer-encoding|content-length|accept-encoding)$/i;

/** A media type without its parameters. */
export function essence(mediaType: string): string {
  return (mediaType.split(';', 1)[0] as string).trim().toLowerCase();
}

export function isJsonType(mediaType: string): boolean {
  return /[/+](x-)?json$|\/x-amz-json/.test(essence(mediaType));
}

export function isTextType(mediaType: string): boolean {
  return /^text\/|[/+-](xml|ya?ml|toml|csv|ndjson|jsonl|json-seq|javascript|graphql|sql|jwt|urlencoded)$/.test(
    essence(mediaType),
  );
}

/** Each `name=value` of a Cookie header. */
export function cookiesIn(header = ''): string[] {
  return header.split(/;\s*/).filter(Boolean);
}

export function cookieName(cookie: string): string {
  return cookie.split('=', 1)[0] as string;
}

/** `undefined` unless it is an http or https URL without a user name or password. */
export function webUrl(text: string, base?: URL): URL | undefined {
  if (!URL.canParse(text, base?.href)) return undefined;
  const url = new URL(text, base);
  return /^https?:$/.test(url.protocol) && !url.username && !url.password ? url : undefined;
}

/** A URL fit for a message: its query may hold a key. */
export function withoutQuery(url: URL): string {
  return url.origin + url.pathname;
}

/** The body up to `limit` bytes. The rest is not downloaded. */
export async function readBody(
  response: Response,
  limit: number,
): Promise<{ bytes: Buffer; isWhole: boolean }> {
  const chunks: Uint8Array[] = [];
  let size = 0;
  for await (const chunk of response.body ?? []) {
    chunks.push(chunk);
    size += chunk.length;
    if (size > limit) break;
  }
  return { bytes: Buffer.concat(chunks, Math.min(size, limit)), isWhole: size <= limit };
}

const CAUSES: readonly (readonly [code: RegExp, words: string])[] = [
  [/^(UND_ERR_SOCKET|ECONNRESET|EPIPE)$/, 'the connection was closed before the answer was complete'],
  [/^ECONNREFUSED$/, 'the connection was refused'],
  [/^(ENOTFOUND|EAI_AGAIN)$/, "the host's name could not be resolved"],
  [/^E(HOST|NET)UNREACH$/, 'the host cannot be reached'],
  [/^(ETIMEDOUT|UND_ERR_\w+_TIMEOUT)$/, 'the connection timed out'],
  [/^TypeError$/, 'no usable answer came, as when a proxy asks for credentials'],
];

/** Why `fetch` failed: in words for the model where there are any, with the code for the operator. */
export function networkCause(error: unknown): string {
  const code = networkCode(error);
  const words = CAUSES.find(([known]) => known.test(code))?.[1];
  return words ? `${words} (${code})` : code;
}

/** The messages of `fetch` may quote a URL or a header, so a code is preferred. */
export function networkCode(error: unknown): string {
  const { cause, name } = error as { cause?: { code?: string; message?: string }; name: string };
  return cause?.code || cause?.message || name;
}
