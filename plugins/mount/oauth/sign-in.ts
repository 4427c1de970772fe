// The stored form of a sign-in: what `login` leaves for the host.
import { type Tokens, z } from 'flowforge-mcp';
import { NoAnswer } from '../no-answer.js';

const signInSchema = z.looseObject({
  version: z.literal(1),
  /** Where the tokens came from. A refresh token goes nowhere else, whatever the server says later. */
  authorizationServer: z.string(),
  metadata: z.looseObject({ token_endpoint: z.string().optional() }).optional(),
  resource: z.string().optional(),
  client: z.looseObject({ client_id: z.string() }),
  tokens: z.looseObject({
    access_token: z.string(),
    refresh_token: z.string().optional(),
    scope: z.string().optional(),
  }),
  /** When the access token expires, if that is known. */
  expiresAt: z.number().optional(),
  /** The server has refused the refresh token as invalid, so it is not sent again. */
  isRefused: z.boolean().optional(),
  /** The digest of the token file that this replaces, so that a file that cannot be deleted is imported only once. */
  replacedFile: z.string().optional(),
});

export type SignIn = z.output<typeof signInSchema>;

/** `place` is where `read` reads from, for the error. */
export function parseSignIn(read: () => unknown, place: string | undefined): SignIn {
  try {
    return signInSchema.parse(read());
  } catch {
    // The parser's own message would quote the tokens.
    throw new NoAnswer(
      'unreachable',
      `its sign-in in ${place} is unreadable, damaged or from a newer release`,
    );
  }
}

/** The fields of a sign-in for tokens that were just issued. */
export function issuedNow(tokens: Tokens): Pick<SignIn, 'tokens' | 'expiresAt'> {
  return {
    tokens: { ...tokens },
    expiresAt: tokens.expires_in ? Date.now() + tokens.expires_in * 1000 : undefined,
  };
}
