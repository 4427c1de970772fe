// The error for whatever goes wrong between the host and the identity provider.

/** Its message may be shown and logged: of what the provider wrote, it has only an error code or its issuer. */
export class ProviderError extends Error {
  override name = 'ProviderError';

  constructor(
    message: string,
    /** The provider's own, such as `invalid_grant`. */
    readonly code?: string,
    /** Of the provider's answer, if that was an HTTP error or not JSON. */
    readonly status?: number,
    /** The provider's `error_description`, masked and clipped. It is only for the log. */
    readonly said?: string,
  ) {
    super(message);
  }

  /** Whether the provider said no, as opposed to failing. */
  get isRefusal(): boolean {
    return this.status !== undefined && [400, 401, 403].includes(this.status);
  }
}

/** The provider gave no answer, or a status that says to try later. Only then do a person's old claims go on serving. */
export class ProviderOutage extends ProviderError {}

/** The provider's error code, if it looks like one. */
export function errorCode(code: unknown): string | undefined {
  return typeof code === 'string' && /^[a-z_]{1,40}$/.test(code) ? code : undefined;
}
