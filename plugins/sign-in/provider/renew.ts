// Asks the identity provider whether a person still has access, and what their claims are now.
import { endsGrant } from 'flowforge-mcp';
import { type ClaimSet, type Issued, type Profile, profileFrom } from './claims.js';
import type { ProviderClient } from './client.js';
import { ProviderError, ProviderOutage } from './errors.js';

/** The provider's tokens for one person, and what it has said of them. Times are in epoch milliseconds. */
export interface Account extends Profile {
  readonly accessToken: string;
  readonly expiresAt: number;
  readonly refreshToken?: string;
  /** When the provider last gave the claims. 0 after an answer that could not be used, so that they serve no longer. */
  readonly checkedAt: number;
  /** Whether the userinfo endpoint has ever answered. If so, a later refusal there is about the person. */
  readonly hasUserInfo?: boolean;
}

export interface Renewal {
  /** `undefined` if the provider has ended the person's access. */
  readonly account: Account | undefined;
  /** The claims could not be renewed. The account may still have new tokens, which must not be lost. */
  readonly failure?: ProviderError;
}

export async function renew(client: ProviderClient, before: Account): Promise<Renewal> {
  let account = before;
  try {
    if (!before.refreshToken) return { account: await withoutRefresh(client, before) };
    const issued = await client.refresh(before.refreshToken);
    if (issued.idClaims && issued.idClaims.sub !== before.claims.sub) return { account: undefined };
    const { accessToken, expiresAt, refreshToken = before.refreshToken } = issued;
    account = { ...before, accessToken, expiresAt, refreshToken };
    return { account: await checked(client, account, issued) };
  } catch (failure) {
    if (!(failure instanceof ProviderError)) throw failure;
    if (endsGrant(failure.code, { status: failure.status, description: failure.said }))
      return { account: undefined };
    // A web page may be Gitea's for a disabled person, or a proxy's for everyone. So it suspends access, and ends none.
    return { account: failure instanceof ProviderOutage ? account : { ...account, checkedAt: 0 }, failure };
  }
}

/** `undefined` if the endpoint gives a web page or an error, as Entra ID's does for a token that is for another API. */
export function userInfoOf(
  client: ProviderClient,
  token: string,
  sub: string,
): Promise<ClaimSet | undefined> {
  return client
    .userInfo(token, sub)
    .catch((error) =>
      error.status && !(error instanceof ProviderOutage) ? undefined : Promise.reject(error),
    );
}

async function checked(client: ProviderClient, account: Account, issued: Issued): Promise<Account> {
  const { accessToken, claims, hasUserInfo } = account;
  const userInfo = await (hasUserInfo
    ? client.userInfo(accessToken, claims.sub)
    : userInfoOf(client, accessToken, claims.sub));
  const profile = profileFrom(account, issued, userInfo ?? {});
  return { ...account, ...profile, hasUserInfo: userInfo !== undefined, checkedAt: Date.now() };
}

/** Without a refresh token, access lasts while the provider takes its access token. */
async function withoutRefresh(client: ProviderClient, before: Account): Promise<Account | undefined> {
  if (before.expiresAt <= Date.now()) return undefined;
  return checked(client, before, before).catch((error) =>
    error.isRefusal ? undefined : Promise.reject(error),
  );
}
