// Helpers for HTTP syntax: header names, media types, cookies and URLs.
/** A header's or a cookie's name. */
export const TOKEN = /^[\w!#$%&'*+.^`|~-]+$/;
export const HEADER_VALUE = /^[\t\x20-\x7e\xa0-\xff]*$/;
export const MEDIA_TYPE = /^[\w.+-]+\/[\w.+-]+(\s*;[\x20-\x7e]*)?$/;
/** Headers that control the connection or the body's framing. Neither the config nor an argument may set them. */
export const FRAMING_HEADER =
  /^(host|connection|keep-alive|upgrade|expect|te|trailer|transfer-encoding|content-length|accept-encoding)$/i;

/** A media type without its parameters. */
export function essence(mediaType: string): string {
  return (mediaType.split(';', 1)[0] as string).trim().toLowerCase();
}

export function isJsonType(mediaType: string): boolean {
  return /[/+](x-)?json$|\/x-amz-json/.test(essence(mediaType));
}

/** For a type that a document declares, which may be a range. */
export function mayBeJson(mediaType: string): boolean {
  return isJsonType(mediaType) || mediaType === '*/*';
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

/** A URL that is safe to show in a message. The query is dropped, as it may hold a key. */
export function withoutQuery(url: URL): string {
  return url.origin + url.pathname;
}
