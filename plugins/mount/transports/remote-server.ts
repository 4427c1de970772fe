// A mounted server at a URL: its address, headers and OAuth credentials, and the wording of its HTTP failures.
import {
  challengeIn,
  clip,
  type HttpResponse,
  type Logger,
  moveLogin,
  NetworkError,
  refusalOf,
} from 'flowforge-mcp';
import { messageOf, NoAnswer } from '../no-answer.js';
import { credentialsFor, loginAdvice } from '../oauth/credentials.js';
import type { TokenSource } from '../oauth/token-source.js';
import { usesClientCredentials } from '../options.js';
import type { UpstreamSettings } from '../upstream-settings.js';
import { whyDropped } from './messages.js';

const MAX_CAUSE_LENGTH = 300;

/** The connections that have the same credentials share one instance, and so its tokens. */
export class RemoteServer {
  readonly url: URL;
  /** The configured headers, with lower-case names. */
  readonly headers: Readonly<Record<string, string>>;
  /** Unset if the entry has an Authorization header and no `oauth`. */
  readonly credentials?: TokenSource;

  constructor(
    readonly upstream: UpstreamSettings,
    log: Logger,
    tokens: TokenSource | undefined = upstream.tokens,
  ) {
    const { url: address = '', headers: given, oauth } = upstream.options;
    const { url, headers } = moveLogin(address, Object.entries(given));
    this.url = url;
    this.headers = headers;
    if (tokens) this.credentials = tokens;
    else if (upstream.userStore && (oauth || !headers.authorization))
      this.credentials = credentialsFor(upstream, url, upstream.userStore, log);
  }

  /** What an error in sending a request, or in reading its answer, means for that request. */
  explain(error: unknown): NoAnswer {
    if (error instanceof NoAnswer) return error;
    const { origin } = this.url;
    if (error instanceof NetworkError) {
      if (error.wasDropped) return new NoAnswer('broken', whyDropped(error, this.upstream));
      // One call's bad header says nothing about the connection.
      if (error.code === 'UND_ERR_INVALID_ARG') return new NoAnswer('refused', error.message);
      if (!error.wasSent) return new NoAnswer('unreachable', `${origin} cannot be reached: ${error.message}`);
    }
    const cause = clip(this.upstream.secrets.mask(messageOf(error)), MAX_CAUSE_LENGTH);
    return new NoAnswer('broken', `the exchange with ${origin} failed: ${cause}`);
  }

  /** What a status other than success means. The body is left out: servers echo requests in it. */
  explainStatus({ status, headers, retryAfterMs }: HttpResponse, isCall = false, _body?: string): NoAnswer {
    const details = { status, retryAfterMs };
    if (status === 401) {
      const advice = this.credentials ? loginAdvice(this.upstream) : this.adviseOnHeaders();
      return new NoAnswer('unreachable', `it refused the credentials (HTTP 401). ${advice}`, details);
    }
    const { error, scope } = challengeIn(headers);
    if (status === 403 && error === 'insufficient_scope')
      return new NoAnswer('refused', this.adviseOnScope(scope), details);
    // A 302 or 303 may point at the result of a call that has run.
    const mayHaveRun = status >= 500 || (isCall && (status === 302 || status === 303));
    const note = status < 400 ? ', a redirect that is not followed. Set "url" to the final address' : '';
    return new NoAnswer(mayHaveRun ? 'broken' : 'refused', `it answered HTTP ${status}${note}`, details);
  }

  /** The failure for a caller's own token that was refused, or `undefined` if the response is about something else. */
  explainRefusal(response: HttpResponse, token: string, isCall: boolean): NoAnswer | undefined {
    const refused = refusalOf(token, response);
    if (!refused) return undefined;
    const details = { status: response.status, refused };
    // The call can get a new token, so its session is kept.
    if (!refused.scope)
      return new NoAnswer(
        isCall ? 'refused' : 'unreachable',
        "it refused the caller's token (HTTP 401)",
        details,
      );
    const named = clip(this.upstream.secrets.mask(refused.scope), MAX_CAUSE_LENGTH);
    return new NoAnswer('refused', `the caller's token lacks the scope "${named}" (HTTP 403)`, details);
  }

  private adviseOnHeaders(): string {
    return this.upstream.isPersonal
      ? 'If you have entered a secret for it, replace that on your account page'
      : 'Check its "headers"';
  }

  private adviseOnScope(wanted: string | undefined): string {
    if (!wanted) return 'the token lacks a scope, which it does not name (HTTP 403)';
    // Asking for the missing scope alone would lose the others.
    const scope = clip(this.credentials?.scopeWith?.(wanted) ?? wanted, MAX_CAUSE_LENGTH);
    if (!this.credentials && this.upstream.isPersonal)
      return `it wants the scope "${scope}". ${this.adviseOnHeaders()}`;
    if (!this.credentials) return `it wants the scope "${scope}". Put a token that has it in "headers"`;
    const next = usesClientCredentials(this.upstream.options.oauth) ? '' : `. ${loginAdvice(this.upstream)}`;
    return `it wants the scopes "${scope}". Add them to oauth.scope${next}`;
  }
}
