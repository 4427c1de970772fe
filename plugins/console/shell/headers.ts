// The headers that protect every response of the console.

/** No inline script or style, nothing from another origin, and no string ever becomes markup. */
const POLICY = [
  "default-src 'none'",
  "script-src 'self'",
  "style-src 'self'",
  "connect-src 'self'",
  'img-src data:',
  "base-uri 'none'",
  "form-action 'none'",
  "frame-ancestors 'none'",
  "require-trusted-types-for 'script'",
  "trusted-types 'none'",
].join('; ');

const HEADERS = {
  'content-security-policy': POLICY,
  'x-frame-options': 'DENY',
  'x-content-type-options': 'nosniff',
  'referrer-policy': 'no-referrer',
  'cross-origin-resource-policy': 'same-origin',
};

/** A copy of the response with those headers. `no-cache` lets a browser keep it, and ask whether it has changed. */
export function withHeaders(response: Response, cache: 'no-store' | 'no-cache' = 'no-store'): Response {
  const headers = { ...Object.fromEntries(response.headers), ...HEADERS, 'cache-control': cache };
  return new Response(response.body, { status: response.status, headers });
}
