// Finds an API's base URL, from the `baseUrl` option or the document's `servers`.
import { isSameServer } from 'flowforge-mcp';
import { configError } from '../errors.js';
import { webUrl, withoutQuery } from '../http.js';
import { asList, asObject, asText, asTexts, type JsonObject, own } from '../json.js';
import type { Options } from '../options.js';
import type { ApiDocument } from './document.js';

/** A document that was fetched from a URL may not send the configured credentials to another origin. */
export function baseUrlOf(document: ApiDocument, options: Options): URL {
  if (options.baseUrl) return new URL(options.baseUrl);
  const url = defaultBaseUrl(document);
  if (!url) {
    throw configError(
      'openapi-base-url',
      'The document does not say at which http or https URL its API is. Set `baseUrl`, or pass --base-url.',
    );
  }
  const source = webUrl(options.spec);
  const key = (['headers', 'query', 'forwardHeaders', 'oauth'] as const).find(
    (name) => Object.keys(options[name] ?? {}).length > 0,
  );
  if (!source || !key || isSameServer(source, url)) return url;
  throw configError(
    'openapi-base-url',
    `The document at ${source.origin} would have the entry's \`${key}\` go to ${url.origin}. If you trust that, set \`baseUrl\` to ${withoutQuery(url)}.`,
  );
}

/** The document's first server. */
function defaultBaseUrl(document: ApiDocument): URL | undefined {
  const { root, url } = document;
  if (document.dialect !== '2.0') {
    return asList(root.servers).length > 0 ? firstServer(root, document) : webUrl('/', url);
  }
  const path = `/${(asText(root.basePath) ?? '').replace(/^\/+/, '')}`;
  const host = asText(root.host);
  if (!host) return webUrl(path, url);
  const schemes = asTexts(root.schemes);
  const isPlain = schemes.length > 0 ? !schemes.includes('https') : url.protocol === 'http:';
  // A document that came from the API itself over http has shown that http works.
  const protocol =
    isPlain || (url.origin === `http://${host}` && schemes.includes('http')) ? 'http:' : 'https:';
  return webUrl(`${protocol}//${host}${path}`);
}

/** The first of the `servers` of a document, a path or an operation, with its variables at their defaults. */
export function firstServer({ servers }: JsonObject, document: ApiDocument): URL | undefined {
  const { url, variables } = asObject(asList(servers)[0]);
  const filled = asText(url)?.replace(/\{([^{}]*)\}/g, (placeholder, name) => {
    const value = asObject(own(asObject(variables), name)).default;
    return typeof value === 'string' || typeof value === 'number' ? String(value) : placeholder;
  });
  if (filled === undefined || filled.includes('{')) return undefined;
  return webUrl(filled, document.url);
}
