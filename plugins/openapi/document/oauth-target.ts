// Works out where callers get their own tokens for an API, from `oauth` and the document's authorization code flow.
import type { OAuthTarget } from 'flowforge-mcp';
import { configError } from '../errors.js';
import { webUrl, withoutQuery } from '../http.js';
import { asObject, asText, type JsonObject } from '../json.js';
import type { OAuthOptions } from '../options.js';
import type { ApiDocument } from './document.js';
import type { Operation } from './operations.js';
import { requiredScopes, schemesOf } from './security.js';

/** The scopes go in a URL. */
const MAX_SCOPE_LENGTH = 2000;

/** `operations` are those that are served. */
export function oauthTarget(
  { perUser, exchange, ...written }: OAuthOptions,
  document: ApiDocument,
  baseUrl: URL,
  operations: readonly Operation[],
): OAuthTarget {
  const url = withoutQuery(baseUrl);
  // The document's flows are about the API's own authorization server, and an exchange is at the caller's.
  if (exchange) return { mode: 'exchange', url, ...written };
  const scope = written.scope ?? scopeFor(operations, document);
  return {
    mode: 'perUser',
    url,
    ...written,
    ...(!written.issuer && endpointsOf(written, document, baseUrl)),
    scope,
  };
}

function scopeFor(operations: readonly Operation[], document: ApiDocument): string | undefined {
  const isForPeople = (scheme: unknown) =>
    asObject(scheme).type === 'openIdConnect' || codeFlowIn(scheme).tokenUrl;
  const scopes = new Set(operations.flatMap((operation) => requiredScopes(operation, document, isForPeople)));
  const scope = [...scopes].sort().join(' ');
  if (scope.length <= MAX_SCOPE_LENGTH) return scope || undefined;
  throw configError(
    'openapi-scope',
    `Its operations need ${scopes.size} scopes, too many to ask for. Set \`oauth.scope\`.`,
  );
}

/** These get the client secret and people's passwords, so the document may name only an origin that the config trusts. */
function endpointsOf(
  written: Pick<OAuthOptions, 'authorizationUrl' | 'tokenUrl'>,
  document: ApiDocument,
  baseUrl: URL,
): { authorizationUrl: string; tokenUrl: string } {
  const flow =
    Object.values(schemesOf(document))
      .map(codeFlowIn)
      .find(({ tokenUrl }) => tokenUrl) ?? {};
  const trusted = [baseUrl.href, written.authorizationUrl, written.tokenUrl].map(
    (url) => url && new URL(url).origin,
  );
  const endpoint = (key: keyof typeof written) => {
    const named = written[key] ?? asText(flow[key]);
    const url = named === undefined ? undefined : webUrl(named, baseUrl);
    if (url && trusted.includes(url.origin)) return url.href;
    throw configError(
      'openapi-token-url',
      url
        ? `The document would have people sign in through ${url.origin}, which is not the API's origin. If you trust it, set \`oauth.${key}\` to ${url.href}.`
        : 'The document does not say where people sign in. Set `oauth.issuer`, or `oauth.authorizationUrl` and `oauth.tokenUrl`.',
    );
  };
  return { tokenUrl: endpoint('tokenUrl'), authorizationUrl: endpoint('authorizationUrl') };
}

function codeFlowIn(scheme: unknown): JsonObject {
  const { flow, flows } = asObject(scheme);
  return asObject(flow === 'accessCode' ? scheme : asObject(flows).authorizationCode);
}
