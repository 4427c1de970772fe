// What the parts of this plugin's OAuth client share: scopes, the configured client, and the wording of failures.
import {
  clip,
  type Logger,
  NetworkError,
  type OAuthClient,
  OAuthError,
  type OAuthTarget,
  Secrets,
  ToolError,
} from 'flowforge-mcp';

const MAX_SCOPES = 100;
/** How servers say that a client's secret is wrong: the standard, Gitea and Keycloak, and GitHub. */
const CLIENT_CODES = ['invalid_client', 'unauthorized_client', 'incorrect_client_credentials'];
const SCOPE = /^[!#-[\]-~]{1,200}$/;

/** The scopes of all these lists, each once. An upstream may have written them. */
export function joinScopes(...lists: (string | undefined)[]): string | undefined {
  const scopes = lists.flatMap((list) => list?.split(' ') ?? []).filter((scope) => SCOPE.test(scope));
  return [...new Set(scopes)].slice(0, MAX_SCOPES).join(' ') || undefined;
}

export function hasScopes(granted: string | undefined, wanted: string | undefined): boolean {
  return joinScopes(granted, wanted) === joinScopes(granted);
}

export function configuredClient({ clientId, clientSecret }: OAuthTarget): OAuthClient | undefined {
  return clientId ? { client_id: clientId, client_secret: clientSecret } : undefined;
}

export function hasCode(error: unknown, ...codes: string[]): boolean {
  return error instanceof OAuthError && codes.includes(error.code ?? '');
}

/** Why a request to an authorization server failed. The SDK's errors quote what was answered, so those are not shown. */
export function causeOf(error: unknown): string {
  const isSafe = [OAuthError, NetworkError, ToolError].some((type) => error instanceof type);
  if (isSafe) return clip((error as Error).message, 500).replace(/\.$/, '');
  const { name, status, issues } = Object(error);
  if (name === 'TimeoutError') return 'it did not answer in time';
  if (Number.isInteger(status)) return `it answered ${status}`;
  // The first step of a path is a field of the SDK's schema, and no text of the server's.
  const field = issues?.[0]?.path?.[0];
  return `its answer is not valid OAuth${field ? `: see ${field}` : ''}`;
}

/** For `catch`: rejects with a `ToolError` that says what failed, and why. Give `target` if its client made the request. */
export function failAs(what: string, target?: OAuthTarget): (error: unknown) => never {
  return (error) => {
    throw new ToolError(`${what}: ${causeOf(error)}.${target?.clientId ? secretHint(error, target) : ''}`);
  };
}

/** Logs the server's own words for a refusal, if it gave any. They may quote the secrets that were `sent`. */
export function logRefusal(
  log: Logger,
  message: string,
  error: unknown,
  sent: (string | null | undefined)[],
): void {
  const said = error instanceof OAuthError && error.answer.description;
  const secrets = sent.reduce((all, one) => (one ? all.add(one) : all), new Secrets());
  if (said) log.warn({ said: clip(secrets.mask(said), 300) }, message);
}

function secretHint(error: unknown, { clientSecret }: OAuthTarget): string {
  const status = error instanceof OAuthError && error.answer.status;
  const isAboutClient = status && (hasCode(error, ...CLIENT_CODES) || (status === 401 && !error.code));
  if (!isAboutClient) return '';
  return clientSecret
    ? ' Most likely the secret is wrong: the operator should check oauth.clientId and oauth.clientSecret.'
    : ' Most likely it wants a secret: the operator should set oauth.clientSecret.';
}
