// The digests that stand for callers and credentials in store keys and links, neither of which is encrypted.
import { createHash } from 'node:crypto';
import { type CallerInfo, type CredentialNeed, ToolError } from 'flowforge-mcp';

export type OAuthNeed = Extract<CredentialNeed, { kind: 'oauth' }>;

export function ownerOf({ callerId }: CallerInfo): string {
  if (callerId === undefined)
    throw new ToolError("This needs the caller's own credential, and the caller is not authenticated.");
  return digest(callerId);
}

/** Only a key has no claims. */
export function hasKey({ tokenInfo }: CallerInfo): boolean {
  return Object.keys(tokenInfo?.claims ?? {}).length === 0;
}

/** A secret is shared by its name. Tokens belong to one entry and server, so a changed config finds none. */
export function idOf(need: CredentialNeed): string {
  if (need.kind === 'secret') return `secret-${digest(need.name)}`;
  const { url, issuer, clientId, authorizationUrl, tokenUrl } = need.target;
  return `oauth-${digest(need.plugin, url, issuer, clientId, authorizationUrl, tokenUrl)}`;
}

export function isId(text: string): boolean {
  return /^(secret|oauth)-[\da-f]{32}$/.test(text);
}

export function digest(...parts: (string | undefined)[]): string {
  return createHash('sha256').update(JSON.stringify(parts)).digest('hex').slice(0, 32);
}
