// Says which options of an entry stand for a credential or claim of each caller's.
import type { Credentials, OAuthTarget } from 'flowforge-mcp';
import type { Options } from './options.js';

const PLACEHOLDER = /(?<!\$)\$\{(?:user|caller):[^{}]*\}/g;
// Many commands exit if their token is unset, but list their tools with a wrong one.
const STAND_IN = 'flowforge-mcp-listing';
const ABOUT_CREDENTIALS =
  /token|auth|credential|secret|passw|key\b|\b40[13]\b|forbidden|denied|(log|sign)(ged|ed)?.?in|account|user|e-?mail/i;

type Finder = Pick<Credentials, 'isPersonal'>;

/** For checks that run before there is a `Credentials`, which alone knows the texts that were escaped. */
export const BY_LOOK: Finder = {
  isPersonal: (text) => typeof text === 'string' && text.search(PLACEHOLDER) >= 0,
};

/** Whether the server is reached as each caller. */
export function isPersonal({ headers, env, args, oauth }: Options, finder: Finder): boolean {
  const texts = [...Object.values(headers), ...Object.values(env), ...args];
  return Boolean(oauth?.perUser || oauth?.exchange) || texts.some((text) => finder.isPersonal(text));
}

export function isAuthorization(header: string): boolean {
  return /^authorization$/i.test(header);
}

export function oauthTargetOf({ url = '', oauth = {} }: Options): OAuthTarget | undefined {
  const { perUser, exchange, clientId, clientSecret, issuer, authorizationUrl, tokenUrl, scope, audience } =
    oauth;
  if (!perUser && !exchange) return undefined;
  const mode = perUser ? 'perUser' : 'exchange';
  return { mode, url, clientId, clientSecret, issuer, authorizationUrl, tokenUrl, scope, audience };
}

/** The options for a connection that is no caller's: such headers are left out, and a command gets stand-ins. */
export function withoutCaller(options: Options, finder: Finder): Options {
  const standIn = (text: string) => (finder.isPersonal(text) ? text.replace(PLACEHOLDER, STAND_IN) : text);
  return {
    ...options,
    headers: Object.fromEntries(
      Object.entries(options.headers).filter(([, text]) => !finder.isPersonal(text)),
    ),
    env: Object.fromEntries(Object.entries(options.env).map(([name, text]) => [name, standIn(text)])),
    args: options.args.map(standIn),
  };
}

/** Whether a command that had stand-ins has exited over something else, as far as its stderr tells. */
export function seemsCrashed({ env }: Options, stderr = ''): boolean {
  const names = Object.keys(env).filter((name) => env[name]?.includes(STAND_IN));
  if (!stderr || [STAND_IN, ...names].some((text) => stderr.includes(text))) return false;
  // A stack frame or a path, such as that of a missing script, may have any word in it.
  const words = stderr
    .replace(/^[ \t]+at .*/gm, '')
    .split(/\s+/)
    .filter((word) => !/[/\\]/.test(word));
  return !ABOUT_CREDENTIALS.test(words.join(' '));
}
