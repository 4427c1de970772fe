// Reduces what a client says of itself, in a registration or a metadata document, to what this server uses.

const MOST_REDIRECTS = 20;
const REDIRECT_CHARS = 1024;
const NAME_CHARS = 100;

/** Of the URLs that a client can name, only `jwks_uri` is kept, so no other is ever fetched or shown. */
const KEPT = new Set([
  'client_id',
  'client_id_issued_at',
  'client_secret',
  'client_secret_expires_at',
  'token_endpoint_auth_method',
  'jwks',
  'jwks_uri',
]);

/** Schemes that a browser handles itself. Any other leads to an installed app. */
const BROWSER_SCHEMES =
  /^(javascript|vbscript|data|blob|file|filesystem|about|view-source|jar|intent|chrome|mailto|ftp|wss?):$/;

export function isOnThisComputer({ protocol, hostname }: URL): boolean {
  return /^https?:$/.test(protocol) && ['localhost', '127.0.0.1', '[::1]'].includes(hostname);
}

function isAcceptableRedirect(uri: unknown): boolean {
  if (typeof uri !== 'string' || uri.length > REDIRECT_CHARS || /[^!-~]|[#\\]/.test(uri)) return false;
  const url = URL.parse(uri);
  if (!url || url.username || url.password || BROWSER_SCHEMES.test(url.protocol)) return false;
  return url.protocol !== 'http:' || isOnThisComputer(url);
}

/**
 * Few clients say that they are native, and only for those does the library take an app's own scheme and let a
 * loopback's port vary. It allows those no https on loopback.
 */
function typeAndRedirects(uris: string[]): { application_type: string; redirect_uris: string[] } {
  const isHttps = (uri: string) => new URL(uri).protocol === 'https:';
  if (uris.every(isHttps)) return { application_type: 'web', redirect_uris: uris };
  const redirect_uris = uris.filter((uri) => !isHttps(uri) || !isOnThisComputer(new URL(uri)));
  return { application_type: 'native', redirect_uris };
}

/** Without the characters that hide or reorder text. */
function plainName(name: unknown): string | undefined {
  if (typeof name !== 'string') return undefined;
  const words = name.replace(/[\p{C}\s]+/gu, ' ').trim();
  return [...words].slice(0, NAME_CHARS).join('') || undefined;
}

/**
 * Changes `metadata` in place, as the library asks, and gives what is wrong with it, if anything. `hasAssertion` says
 * whether the current request has one: a document that offers both `none` and `private_key_jwt` may use either.
 */
export function reduceMetadata(metadata: Record<string, unknown>, hasAssertion: boolean): string | undefined {
  const { redirect_uris, client_name, token_endpoint_auth_methods_supported: offered } = metadata;
  const redirects = Array.isArray(redirect_uris) ? redirect_uris.filter(isAcceptableRedirect) : [];
  if (redirects.length === 0)
    return "redirect_uris must have an https URL, an http URL on localhost, or a URL with an app's own scheme";
  for (const key of Object.keys(metadata)) if (!KEPT.has(key)) delete metadata[key];
  if (Array.isArray(offered)) {
    const wanted = hasAssertion ? ['private_key_jwt', 'none'] : ['none', 'private_key_jwt'];
    const method = wanted.find((one) => [...offered, metadata.token_endpoint_auth_method].includes(one));
    if (!method) return 'token_endpoint_auth_methods_supported must have none or private_key_jwt';
    metadata.token_endpoint_auth_method = method;
  }
  Object.assign(metadata, {
    client_name: plainName(client_name),
    ...typeAndRedirects(redirects.slice(0, MOST_REDIRECTS)),
    grant_types: ['authorization_code', 'refresh_token'],
    response_types: ['code'],
  });
  return undefined;
}
