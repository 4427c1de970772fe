// Who uses the console in tests.
import { AUDIENCE, SECRET, secretToken } from '../support/auth/issuer.js';

export const ADMIN_KEY = 'the-secret-of-the-admin-key';
export const ALL_RIGHTS = ['console:read', 'console:payloads', 'console:admin'];
/** The key `admin`, which may do everything, and the tokens that `tokenFor` makes. */
export const AUTH = [
  {
    type: 'api-key',
    managed: true,
    keys: [{ name: 'admin', secret: ADMIN_KEY, scopes: ['*', ...ALL_RIGHTS] }],
  },
  { type: 'jwt', secret: SECRET, audience: AUDIENCE },
] as const;

export function tokenFor(scopes: readonly string[], claims: object = {}): Promise<string> {
  return secretToken({ scope: scopes.join(' '), ...claims });
}
