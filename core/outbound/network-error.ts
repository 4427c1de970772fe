// Turns the errors of undici, TLS and zlib into one error class, with a message that is safe to show.

const CAUSES: readonly (readonly [code: RegExp, words: string])[] = [
  [
    /^(UND_ERR_SOCKET|UND_ERR_RES_CONTENT_LENGTH_MISMATCH|HPE_INVALID_EOF_STATE|ECONNRESET|EPIPE)$/,
    'the connection was closed before the answer was complete',
  ],
  [/^(Z_|ERR__ERROR_)/, 'the compressed answer is cut short or damaged'],
  [/^HPE_/, 'the answer is not valid HTTP'],
  [/^ECONNREFUSED$/, 'the connection was refused'],
  [/^(ENOTFOUND|EAI_AGAIN)$/, "the host's name could not be resolved"],
  [/^E(HOST|NET)UNREACH$/, 'the host cannot be reached'],
  [/^(ETIMEDOUT|UND_ERR_\w+_TIMEOUT)$/, 'the connection timed out'],
  [
    /SELF_SIGNED|^UNABLE_TO_(GET_ISSUER|VERIFY)|^CERT_UNTRUSTED$/,
    "the server's certificate is not trusted; name its issuer's PEM file in NODE_EXTRA_CA_CERTS",
  ],
  [/CERT/, "the server's certificate is out of date or names another host"],
  [/^ERR_(SSL|TLS)_/, 'the TLS handshake failed'],
  [/^UND_ERR_INVALID_ARG$/, 'a header cannot be sent as it is written'],
];

/** Why a request got no whole answer. The message never quotes a URL's path, a header or a body. */
export class NetworkError extends Error {
  override name = 'NetworkError';

  constructor(
    /** Such as `ECONNREFUSED`. */
    readonly code: string,
    message: string,
    /** If false, no byte of the request reached the server, so it is safe to send again. */
    readonly wasSent = true,
  ) {
    super(message);
  }

  /** This failure of a request for `first`, which a redirect had taken to `last`. It names that server, if it is another. */
  afterRedirect(first: URL, last: URL, wasSent: boolean = this.wasSent): NetworkError {
    const where = last.origin === first.origin ? '' : `it redirected to ${last.origin}, where `;
    return new NetworkError(this.code, where + this.message, wasSent);
  }

  /** Whether the host itself stopped reading, because the answer passed its own limit or the shared download budget. */
  get wasDropped(): boolean {
    return this.code === 'TOO_LARGE' || this.code === 'NO_ROOM';
  }
}

/** `proxy` is the host and port of the proxy that was used. */
export function toNetworkError(error: unknown, wasSent: boolean, proxy?: string): NetworkError {
  if (error instanceof NetworkError) return error;
  const { code: given, name, message } = Object(error);
  const refusal = /^Proxy response \((\d+)\)/.exec(message)?.[1];
  if (refusal) return proxyRefusal(Number(refusal), proxy);
  const code = String(given ?? (name === 'HTTPParserError' ? 'HPE_INVALID' : name));
  const words = CAUSES.find(([known]) => known.test(code))?.[1] ?? 'the connection failed';
  return new NetworkError(code, `${words} (${code}${proxy ? `, through the proxy ${proxy}` : ''})`, wasSent);
}

export function proxyRefusal(status: number, proxy = ''): NetworkError {
  const fix = status === 407 ? '; put its user name and password in HTTP_PROXY and HTTPS_PROXY' : '';
  return new NetworkError(
    'PROXY_REFUSED',
    `the proxy ${proxy || 'on the way'} answered HTTP ${status}${fix}`,
    false,
  );
}
