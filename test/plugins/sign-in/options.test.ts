import { createHost } from 'flowforge-mcp';
import { expect, test } from 'vitest';

const ENTRY = { type: 'oidc', issuer: 'https://login.invalid', clientId: 'mcp' } as const;

test.each<[object, string]>([
  [{ clientsecret: 'hunter2' }, 'Unknown key "clientsecret". Did you mean "clientSecret"?'],
  [{ scopeClaim: ['groups'] }, 'Unknown key "scopeClaim". Did you mean "scopeClaims"?'],
  [{ clientSecret: ' ' }, 'clientSecret: This is empty. If it comes from an environment variable'],
  [{ issuer: 'http://login.invalid' }, 'issuer: Give an https URL. Plain http is allowed only on loopback.'],
  [{ issuer: 'https://login.invalid/.well-known/openid-configuration' }, 'issuer: Give the issuer itself'],
  [{ authorizationParams: { state: 'x' } }, 'authorizationParams.state: The host decides this one.'],
  [{ authorizationParams: { scope: 'x' } }, 'authorizationParams.scope: Write `scope` beside `issuer`.'],
  [{ requiredClaims: { hd: [] } }, 'requiredClaims.hd: List at least one value.'],
  [{ requiredClaims: ['hd'] }, 'requiredClaims: Give each claim with the values that it may have'],
  [{ requiredClaims: { hd: '' } }, 'requiredClaims.hd.0: This is empty.'],
  [{ requiredClaims: { hd: undefined } }, 'requiredClaims.hd.0: Write text, a number, true or false.'],
])('%j stops startup with an error about auth', async (wrong, message) => {
  const starting = createHost({
    auth: { ...ENTRY, ...wrong },
    store: ':memory:',
    plugins: [],
    log: { level: 'silent' },
  });
  await expect(starting).rejects.toThrow(`In the "oidc" entry of auth: ${message}`);
});
