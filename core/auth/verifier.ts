import type { Caller } from '../model/caller.js';

/** One way to prove who is calling. */
export interface Verifier {
  /** The headers that carry the credentials, in lower case. */
  readonly headers: readonly string[];
  /**
   * `undefined` when the request has no credentials.
   * @throws BadCredentials. Any other error means that they could not be judged.
   */
  verify(headers: Headers): Caller | undefined | Promise<Caller | undefined>;
}

/** Its message goes to the log and to the client, so it never quotes the request. */
export class BadCredentials extends Error {
  override name = 'BadCredentials';
  /** They look meant for another method, which then has the better explanation. */
  readonly mayFitOthers: boolean;

  constructor(message: string, { mayFitOthers = false } = {}) {
    super(message);
    this.mayFitOthers = mayFitOthers;
  }
}

export function bearerToken(headers: Headers): string | undefined {
  const value = headers.get('authorization');
  return value && /^bearer /i.test(value) ? value.slice('bearer '.length).trimStart() : undefined;
}
