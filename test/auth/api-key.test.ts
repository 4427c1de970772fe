import { describe, expect, it } from 'vitest';
import { hasScopes } from '../../core/model/caller.js';
import { bearer, guardFor } from '../support/auth/guard.js';

const keys = [
  { name: 'reader', secret: 'reader-key', scopes: ['read'] },
  { name: 'admin', secret: 'admin-key', scopes: ['*'] },
];

describe('API keys', () => {
  it.each([
    bearer('reader-key'),
    { Authorization: 'bearer   reader-key' },
    { 'X-API-Key': 'reader-key' },
    { 'X-API-Key': 'reader-key', ...bearer('token-of-a-gateway') },
  ])('takes %o', async (headers) => {
    const { admit } = await guardFor({ type: 'api-key', keys });
    expect((await admit(headers)).tokenInfo).toEqual({ sub: 'reader', scopes: ['read'], claims: {} });
  });

  it.each([
    {},
    { 'X-API-Key': '' },
    { Authorization: 'Bearer' },
    { Authorization: 'reader-key' },
    { Authorization: 'Basic reader-key' },
    ...['reader-ke', 'reader-key2', 'READER-KEY', 'reader', 'é'].map(bearer),
  ])('refuses %o', async (headers) => {
    const { status } = await guardFor({ type: 'api-key', keys });
    expect(await status(headers)).toBe(401);
  });

  it('reads the configured header instead of the default one, and reports it as a credential', async () => {
    const { guard, status } = await guardFor({ type: 'api-key', secret: 'k', header: 'X-Token' });
    expect(guard.credentialHeaders).toEqual(['authorization', 'x-token']);
    expect(await status({ 'X-Token': 'k' })).toBe(200);
    expect(await status({ 'X-API-Key': 'k' })).toBe(401);
    expect(await status('k')).toBe(200);
  });

  it('gives every scope to a lone secret and to "*", and to no other key', async () => {
    const named = await guardFor({ type: 'api-key', keys });
    const lone = await guardFor({ type: 'api-key', secret: 'k', requiredScopes: ['mcp'] });
    const callers = [await lone.admit('k'), await named.admit('admin-key'), await named.admit('reader-key')];
    expect(callers.map((caller) => hasScopes(caller, ['write']))).toEqual([true, true, false]);
    expect(callers.map((caller) => caller.id)).toEqual(['default', 'admin', 'reader']);
  });

  it('follows implied scopes through several steps and round a cycle, but never upwards', async () => {
    const { admit } = await guardFor({
      type: 'api-key',
      keys: [{ name: 'editor', secret: 'k', scopes: ['edit', 'constructor'] }],
      impliedScopes: { admin: ['edit'], edit: ['write'], write: ['read', 'edit'] },
    });
    expect((await admit('k')).scopes).toEqual(new Set(['edit', 'constructor', 'write', 'read']));
  });
});
