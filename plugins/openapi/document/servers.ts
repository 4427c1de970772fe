import { badApi } from '../failures.js';
import { webUrl } from '../http.js';
import { asList, asObject, asText, asTexts, type JsonObject, own } from '../json.js';
import type { Document } from './document.js';

/** The document's first server. */
export function defaultBaseUrl(document: Document): URL | undefined {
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
export function firstServer({ servers }: JsonObject, document: Document): URL | undefined {
  const { url, variables } = asObject(asList(servers)[0]);
  const filled = asText(url)?.replace(/\{([^{}]*)\}/g, (placeholder, name) => {
    const value = asObject(own(asObject(variables), name)).default;
    return typeof value === 'string' || typeof value === 'number' ? String(value) : placeholder;
  });
  if (filled === undefined || filled.includes('{')) return undefined;
  return webUrl(filled, document.url);
}

/** The document's token endpoint for client credentials. It gets the secret, so it must be the API's own. */
export function defaultTokenUrl(document: Document, baseUrl: URL): URL {
  const { components, securityDefinitions } = document.root;
  const written = Object.values(asObject(asObject(components).securitySchemes ?? securityDefinitions))
    .map(asObject)
    .map((scheme) => (scheme.flow === 'application' ? scheme : asObject(scheme.flows).clientCredentials))
    .map((flow) => asText(asObject(flow).tokenUrl))
    .find(Boolean);
  const url = written === undefined ? undefined : webUrl(written, baseUrl);
  if (url?.origin === baseUrl.origin) return url;
  throw badApi(
    'openapi-token-url',
    url
      ? `The document would have the client secret sent to ${url.origin}, which is not the API's origin. If you trust it, set \`oauth.tokenUrl\` to ${url.href}.`
      : 'The document names no token URL for client credentials. Set `oauth.tokenUrl`.',
  );
}
