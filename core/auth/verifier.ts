// The interface that each authentication method implements.
import type { Caller } from '../model/caller.js';

export interface Verifier {
  /** The headers that carry the credentials, in lower case. */
  readonly headers: readonly string[];
  /**
   * `undefined` when the request has no credentials.
   * @throws BadCredentials. Any other error means that they could not be checked, and gives a 503.
   */
  verify(headers: Headers): Caller | undefined | Promise<Caller | undefined>;
}

/** How sure a method is that the credentials which it refuses were meant for it. The surest one's message is given. */
export const FIT = {
  /** They are not of its form, as an API key is no JWT. */
  otherForm: 0,
  /** It does not know them, and cannot tell whose they are. */
  unknown: 1,
  /** A JWT of another issuer or algorithm. */
  otherIssuer: 2,
  likely: 3,
  /** Its issuer signed the token, which lacks a claim. No other issuer is shown it. */
  incomplete: 4,
  /** Its issuer signed the token, and a claim is wrong. No issuer is shown it. */
  signed: 5,
  /** It knows them as its own. No other method is shown them. */
  own: 6,
} as const;

/** Its message goes to the log and to the client, so it never quotes the request. */
export class BadCredentials extends Error {
  override name = 'BadCredentials';

  constructor(
    message: string,
    readonly fit: number = FIT.likely,
  ) {
    super(message);
  }
}

/** For credentials that may be a key or a token. */
export const NOT_KNOWN = 'The API key or token is not known. It may be mistyped, expired or revoked.';

export function bearerToken(headers: Headers): string | undefined {
  const value = headers.get('authorization');
  return value && /^bearer /i.test(value) ? value.slice('bearer '.length).trimStart() : undefined;
}

/** The header's value and the bearer token. Either may be the key: a gateway in front can add a token of its own. */
export function offeredCredentials(headers: Headers, header: string): string[] {
  return [headers.get(header), bearerToken(headers)].filter((one): one is string => !!one);
}
