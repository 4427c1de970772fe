import { describe, expect, it } from 'vitest';
import { bearer } from '../support/auth/guard.js';
import { AUDIENCE, type Claims, SECRET, secretToken } from '../support/auth/issuer.js';
import { runs } from '../support/auth/vault.js';
import { callText, connect, openLine, sharedVault, statusOf } from '../support/auth/wire.js';

const vault = sharedVault(() => ({ auth: { type: 'jwt', secret: SECRET, audience: AUDIENCE } }));
const as = async (claims: Claims) => bearer(await secretToken(claims));
const WHOAMI = { name: 'vault_whoami' };

describe.each(['2025', 'sse'] as const)('a session (%s)', (era) => {
  it.each<[string, Claims, Claims]>([
    ['another subject', { sub: 'a' }, { sub: 'b' }],
    ['another token without a subject', { sub: undefined }, { sub: undefined }],
  ])('is not found by %s, and stays with its owner', async (_, owner, other) => {
    const line = await openLine(era, vault.url, await as(owner));
    expect(await statusOf(line.ask('tools/call', WHOAMI, await as(other)))).toBe(404);
    expect(runs).toEqual([]);
    await statusOf(line.ask('tools/call', WHOAMI));
    await expect.poll(() => runs).toEqual(['whoami']);
  });

  it('judges each request by its own token', async () => {
    let credentials = await as({ scope: '' });
    const withLatest: typeof fetch = (url, init) => {
      const headers = new Headers(init?.headers);
      headers.set('Authorization', credentials.Authorization ?? '');
      return fetch(url, { ...init, headers });
    };
    const client = await connect(era, vault.url, {}, withLatest);
    const tools = async () => (await client.listTools()).tools.map((tool) => tool.name);

    credentials = await as({ scope: 'vault:read', email: 'new@example.com' });
    expect(await callText(client, 'vault_peek')).toBe('gold');
    expect(await callText(client, 'vault_whoami')).toContain('new@example.com');
    expect(await tools()).toContain('vault_peek');

    credentials = await as({ scope: '' });
    await expect(callText(client, 'vault_peek')).rejects.toThrow(/scope/i);
    expect(await tools()).toEqual(['vault_whoami']);
    expect(runs).toEqual(['peek', 'whoami']);
  });
});

describe('a 2025 session', () => {
  it.each(['GET', 'DELETE'])('cannot be reached with %s by another subject', async (method) => {
    const { url } = vault;
    const line = await openLine('2025', url, await as({ sub: 'a' }));
    const headers = { Accept: 'text/event-stream', ...line.session, ...(await as({ sub: 'b' })) };
    expect((await fetch(url, { method, headers })).status).toBe(404);
    expect(await statusOf(line.ask('ping'))).toBe(200);
  });
});
