// The caller of a test: its scopes and claims, and the secrets and tokens that `Credentials` gives for it.
import { textClaims } from '../auth/callers.js';
import { badSetup } from '../diagnostics/startup-error.js';
import { noteAccepted } from '../model/accepted-callers.js';
import type { Caller } from '../model/caller.js';
import type { TokenInfo } from '../model/context.js';
import type { CredentialRequest } from '../model/credentials.js';
import type { Sender } from '../model/invocation.js';

export interface TestCaller {
  /** Without these, scopes do not apply. Without `claims`, `secrets` and `tokens` too, there is no authentication. */
  readonly scopes?: readonly string[];
  readonly headers?: Readonly<Record<string, string>>;
  /** `ctx.tokenInfo.sub`, if there is authentication. Default: `test`. */
  readonly sub?: string;
  /** For `${caller:CLAIM}` and `ctx.tokenInfo.claims`. */
  readonly claims?: Readonly<Record<string, unknown>>;
  /** For `${user:NAME}`, by name. */
  readonly secrets?: Readonly<Record<string, string>>;
  /** Access tokens, by the plugin's name. Of a list, the next is given when one is refused. */
  readonly tokens?: Readonly<Record<string, string | readonly string[]>>;
}

const given = new WeakMap<TokenInfo, Pick<TestCaller, 'secrets' | 'tokens'>>();

export function toSender({
  scopes,
  headers = {},
  claims,
  sub,
  secrets,
  tokens,
  ...others
}: TestCaller): Sender {
  // A mistyped `scopes` would let the caller do everything, and the test pass.
  const [stray] = Object.keys(others);
  if (stray)
    throw badSetup(
      'usage',
      `A test's caller has no "${stray}". It takes scopes, headers, sub, claims, secrets and tokens.`,
    );
  const sender = { profile: undefined, headers: () => Object.fromEntries(new Headers(headers)) };
  const held = scopes ?? ((claims ?? secrets ?? tokens) && ['*']);
  if (!held) return sender;
  const id = sub ?? String(claims?.sub ?? 'test');
  const tokenInfo = { ...textClaims(claims ?? {}), scopes: held, sub: id, claims: { ...claims, sub: id } };
  given.set(tokenInfo, { secrets, tokens });
  const caller: Caller = { id, scopes: held.includes('*') ? 'all' : new Set(held), tokenInfo };
  noteAccepted(caller);
  return { ...sender, caller };
}

/** Answers before any plugin's `credential` hook. */
export function testCredential({ need, tokenInfo, refused }: CredentialRequest): string | undefined {
  const { secrets, tokens } = (tokenInfo && given.get(tokenInfo)) ?? {};
  if (need.kind === 'secret') return secrets?.[need.name];
  const own = [tokens?.[need.plugin] ?? []].flat();
  return own[refused ? own.indexOf(refused.token) + 1 : 0];
}
