// Fetches the identity provider's metadata.
import { clip } from 'flowforge-mcp';
import * as oidc from 'openid-client';
import { type OidcOptions, withoutSlash } from '../options.js';
import { ProviderError, ProviderOutage } from './errors.js';
import { toProviderError } from './library-errors.js';

/** For a provider that lists none, of which the library would take only RS256. */
const ID_TOKEN_ALGORITHMS = 'RS256 RS384 RS512 PS256 PS384 PS512 ES256 ES384 ES512 EdDSA Ed25519'.split(' ');

/** Reads OpenID Connect's document, or RFC 8414's if the provider has only that. */
export async function discover(
  { issuer, clientId }: OidcOptions,
  settings: oidc.DiscoveryRequestOptions,
): Promise<oidc.ServerMetadata> {
  // Given the document's own URL, the library leaves it to us to compare the issuer, which may differ by a final slash.
  const read = (url: string) =>
    oidc.discovery(new URL(url), clientId, {}, undefined, settings).catch((error) => toProviderError(error));
  const { origin, pathname } = new URL(issuer);
  const url = `${issuer}/.well-known/openid-configuration`;
  let found = await read(url);
  if (found instanceof ProviderError && found.status === 404) {
    const other = await read(`${origin}/.well-known/oauth-authorization-server${withoutSlash(pathname)}`);
    if (!(other instanceof ProviderError) || other instanceof ProviderOutage) found = other;
  }
  if (found instanceof ProviderError) {
    const problem = `${found.message} The host asked for ${url}.`;
    throw found instanceof ProviderOutage
      ? new ProviderOutage(problem)
      : new ProviderError(`${problem} Check issuer in auth.`);
  }
  const listed: oidc.ServerMetadata = found.serverMetadata();
  if (withoutSlash(listed.issuer) !== issuer)
    throw new ProviderError(
      `The identity provider calls itself ${JSON.stringify(clip(listed.issuer, 200))}. Give that as the issuer in auth.`,
    );
  return { id_token_signing_alg_values_supported: ID_TOKEN_ALGORITHMS, ...listed };
}
