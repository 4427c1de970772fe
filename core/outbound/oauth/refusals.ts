// Tells the refusals of a refresh after which a person must sign in again from those that may pass.

/** RFC 6749's code, OpenID Connect's, and those that GitHub, Gitea and others use instead. */
const ENDED = [
  ...['invalid_grant', 'access_denied', 'consent_required', 'interaction_required', 'login_required'],
  ...['bad_refresh_token', 'unauthorized_client', 'invalid_token'],
];

/** `code` and `description` are the `error` and `error_description` of a token endpoint's answer. */
export function endsGrant(
  code: string | undefined,
  { status = 500, description = '' }: { readonly status?: number; readonly description?: string },
): boolean {
  // Status 401 is for a wrong client secret, which Keycloak calls `unauthorized_client`.
  if (status === 401) return code === 'invalid_grant';
  // GitHub refuses with status 200.
  if (![200, 400, 403].includes(status)) return false;
  // Dex has this one code for a refresh token that has ended, and for a malformed request.
  if (code === 'invalid_request') return /^refresh token/i.test(description);
  return ENDED.includes(code ?? '');
}
