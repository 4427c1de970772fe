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

/** Its message goes to the log and to the client, so it never quotes the request. */
export class BadCredentials extends Error {
  override name = 'BadCredentials';
  /** The credentials may be meant for another method, whose error is then reported instead. */
  readonly mayFitOthers: boolean;
  /** The method knows the credentials as its own, so no other is shown them. */
  readonly isFinal: boolean;

  constructor(message: string, { mayFitOthers = false, isFinal = false } = {}) {
    super(message);
    this.mayFitOthers = mayFitOthers;
    this.isFinal = isFinal;
  }
}

export function bearerToken(headers: Headers): string | undefined {
  const value = headers.get('authorization');
  return value && /^bearer /i.test(value) ? value.slice('bearer '.length).trimStart() : undefined;
}

/** The header's value and the bearer token. Either may be the key: a gateway in front can add a token of its own. */
export function offeredCredentials(headers: Headers, header: string): string[] {
  return [headers.get(header), bearerToken(headers)].filter((one): one is string => !!one);
}
