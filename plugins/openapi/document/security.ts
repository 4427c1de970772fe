// Reads a document's security schemes: the token URL, each operation's scopes and the names of API keys.
import { configError } from '../errors.js';
import { webUrl } from '../http.js';
import { asList, asObject, asText, asTexts, type JsonObject, own } from '../json.js';
import type { ApiDocument } from './document.js';
import type { Operation } from './operations.js';

/**
 * The document's token endpoint for client credentials. It receives the client secret, so it must have the API's
 * origin.
 */
export function defaultTokenUrl(document: ApiDocument, baseUrl: URL): URL {
  const written = Object.values(schemesOf(document)).map(tokenUrlIn).find(Boolean);
  const url = written === undefined ? undefined : webUrl(written, baseUrl);
  if (url?.origin === baseUrl.origin) return url;
  throw configError(
    'openapi-token-url',
    url
      ? `The document would have the client secret sent to ${url.origin}, which is not the API's origin. If you trust it, set \`oauth.tokenUrl\` to ${url.href}.`
      : 'The document names no token URL for client credentials. Set `oauth.tokenUrl`.',
  );
}

/** The scopes that an operation requires of a token from client credentials, with spaces between them. */
export function scopeOf(operation: Operation, document: ApiDocument): string | undefined {
  return requiredScopes(operation, document, tokenUrlIn).sort().join(' ') || undefined;
}

/** The scopes of an operation's first security requirement whose scheme `fits`. */
export function requiredScopes(
  { fields }: Operation,
  document: ApiDocument,
  fits: (scheme: unknown) => unknown,
): string[] {
  const schemes = schemesOf(document);
  const [scopes = []] = asList(fields.security ?? document.root.security)
    .flatMap((requirement) => Object.entries(asObject(requirement)))
    .filter(([name]) => fits(own(schemes, name)))
    .map(([, required]) => asTexts(required));
  return scopes;
}

/** The headers and query parameters that hold an API key, in lower case. */
export function keyNames(document: ApiDocument): string[] {
  return Object.values(schemesOf(document))
    .map(asObject)
    .flatMap(({ type, name }) => (type === 'apiKey' && asText(name)?.toLowerCase()) || []);
}

export function schemesOf({ root }: ApiDocument): JsonObject {
  return asObject(asObject(root.components).securitySchemes ?? root.securityDefinitions);
}

function tokenUrlIn(scheme: unknown): string | undefined {
  const { flow, flows } = asObject(scheme);
  return asText(asObject(flow === 'application' ? scheme : asObject(flows).clientCredentials).tokenUrl);
}
