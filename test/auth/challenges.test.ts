import { describe, expect, it } from 'vitest';
import { toResponse } from '../../core/transports/http/refusal.js';
import { challengeOf, guardFor, SITE } from '../support/auth/guard.js';
import { SECRET, secretToken } from '../support/auth/issuer.js';

// No test here sends this guard a token, so it never looks for keys.
const oauth = { type: 'oauth', issuer: 'https://login.invalid/', audience: 'api' } as const;
const jwt = { type: 'jwt', secret: SECRET, requiredScopes: 'mcp', impliedScopes: { admin: 'mcp' } } as const;
const WELL_KNOWN = '/.well-known/oauth-protected-resource';

describe('the 401', () => {
  it('says where to get a token and what to ask for, with no error code if none was sent', async () => {
    const response = (await (await guardFor({ ...oauth, requiredScopes: 'mcp read' })).refuse({})).response();
    expect(challengeOf(response)).toEqual({
      realm: 'mcp',
      scope: 'mcp read write',
      resource_metadata: `https://mcp.example.com${WELL_KNOWN}/mcp`,
    });
    expect(await response.json()).toMatchObject({ error: 'unauthorized' });
  });

  it('calls a bad token invalid, and points to no metadata where there is none', async () => {
    const { guard, refuse } = await guardFor(jwt);
    const challenge = challengeOf((await refuse('garbage')).response());
    expect(challenge).toMatchObject({ error: 'invalid_token' });
    expect([challenge.resource_metadata, guard.metadata(SITE)]).toEqual([undefined, undefined]);
  });

  it('leaves scopes that would overflow a header to the metadata', async () => {
    const site = { ...SITE, scopes: Array.from({ length: 500 }, (_, index) => `scope:${index}`) };
    const { guard, refuse } = await guardFor(oauth, site);
    expect(challengeOf((await refuse({})).response())).not.toHaveProperty('scope');
    expect(guard.metadata(site)).toMatchObject({ scopes_supported: site.scopes });
  });

  it.each(['http://a"b/mcp', 'http://[/mcp'])('stays well formed for the URL %s', async (resourceUrl) => {
    const { refuse } = await guardFor(oauth, { resourceUrl, scopes: ['a"\r\nb'] });
    expect(challengeOf((await refuse({})).response())).toMatchObject({ scope: 'ab' });
  });
});

describe('the 403', () => {
  it('is given for a missing required scope, which may be held by implication', async () => {
    const { refuse, status } = await guardFor(jwt);
    const response = (await refuse(await secretToken({ scope: 'read' }))).response();
    expect(response.status).toBe(403);
    expect(challengeOf(response)).toMatchObject({ error: 'insufficient_scope', scope: 'mcp read' });
    expect(await status(await secretToken({ scope: 'admin' }))).toBe(200);
  });

  it("names the scopes needed and the host's scopes that are held, but no others", async () => {
    const { guard, admit } = await guardFor(jwt);
    const caller = await admit(await secretToken({ scope: 'openid admin read calendar' }));
    const refusal = guard.forbid(caller, ['write', 'read'], SITE);
    expect(challengeOf(toResponse(refusal))).toMatchObject({ scope: 'write read admin' });
    expect(await toResponse(refusal).json()).toEqual({
      error: 'insufficient_scope',
      error_description: 'Missing scope: write',
    });
  });
});

describe('the resource metadata', () => {
  it('defaults to the issuer, exactly as written, and to the public URL', async () => {
    expect((await guardFor({ ...oauth, requiredScopes: 'mcp' })).guard.metadata(SITE)).toEqual({
      resource: SITE.resourceUrl,
      authorization_servers: ['https://login.invalid/'],
      scopes_supported: ['mcp', 'read', 'write'],
      bearer_methods_supported: ['header'],
    });
  });

  it('follows the settings, as the 401 does', async () => {
    const { guard, refuse } = await guardFor({
      ...oauth,
      resourceUrl: 'https://edge.invalid',
      authorizationServers: 'https://a.invalid https://b.invalid',
      scopesSupported: ['read'],
    });
    expect(guard.metadata(SITE)).toMatchObject({
      resource: 'https://edge.invalid',
      authorization_servers: ['https://a.invalid', 'https://b.invalid'],
      scopes_supported: ['read'],
    });
    expect(challengeOf((await refuse({})).response())).toMatchObject({
      scope: 'read',
      resource_metadata: `https://edge.invalid${WELL_KNOWN}`,
    });
  });
});
