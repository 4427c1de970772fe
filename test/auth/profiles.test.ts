import { type ConfigInput, definePlugin, Hook, Route } from 'flowforge-mcp';
import { afterAll, describe, expect, it, onTestFinished } from 'vitest';
import { bearer, challengeOf, guardFor } from '../support/auth/guard.js';
import { AUDIENCE, type Claims, Issuer, SECRET, secretToken } from '../support/auth/issuer.js';
import { startOpaqueOidc } from '../support/auth/oidc.js';
import { statusOf } from '../support/auth/wire.js';
import { modern, startHttp, startReloadable } from '../support/clients.js';
import { tool } from '../support/test-host.js';

const issuer = await Issuer.start();
afterAll(issuer.close);

const METADATA = '/.well-known/oauth-protected-resource';
const oauth = { type: 'oauth', issuer: issuer.url, audience: AUDIENCE } as const;
const jwt = { type: 'jwt', secret: SECRET } as const;
const DESK = `${AUDIENCE}/desk`;

@Route({ method: 'GET', path: '/report' })
class Report {
  run() {
    return new Response('ok');
  }
}

/** Its credential is the `aud`. */
@Hook('authenticate')
class Badges {
  run(aud: string) {
    return { claims: { iss: 'urn:example:badges', sub: 'ann', aud } };
  }
}

const plugins = [
  definePlugin({ name: 'crm', tools: [tool('crm_read', { scopes: ['crm'] })], routes: [Report] }),
  { use: definePlugin({ name: 'pay', tools: [tool('pay_run')] }), scopes: ['payroll'] },
];

/** Gives the paths that take a token. Every other must answer 401. */
async function reachOn(config: ConfigInput) {
  const http = { sse: true, metrics: true, ...config.http };
  const { url } = await startHttp({ plugins, profiles: { desk: {}, sse: {} }, ...config, http });
  return async (token: string) => {
    const paths = ['/mcp', '/mcp/desk', '/mcp/sse', '/sse', '/metrics', '/report'];
    const send = (path: string) =>
      statusOf(fetch(new URL(path, url), { method: 'HEAD', headers: bearer(token) }));
    const statuses = await Promise.all(paths.map(send));
    // The MCP endpoints refuse the method only once they have taken the token.
    expect([200, 401, 405]).toEqual(expect.arrayContaining(statuses));
    const open = paths.filter((_, index) => statuses[index] !== 401);
    return open.length === paths.length ? 'all' : open.join(' ');
  };
}

describe('a token', () => {
  it.each<[string, ConfigInput, (claims: Claims) => Promise<string> | string]>([
    ['oauth', { auth: oauth }, (claims) => issuer.token(claims)],
    [
      'oauth that lists the profile',
      { auth: { ...oauth, audience: [AUDIENCE, DESK] } },
      (claims) => issuer.token(claims),
    ],
    ['jwt', { auth: { ...jwt, audience: AUDIENCE } }, secretToken],
    ['jwt without an audience', { auth: jwt }, secretToken],
    [
      'a hook',
      {
        auth: { type: 'plugin', name: 'badges' },
        plugins: [...plugins, definePlugin({ name: 'badges', hooks: [Badges] })],
      },
      ({ aud }) => String(aud),
    ],
  ])(
    "of %s works everywhere if it is for the endpoint, and else only at its profile's URL",
    async (_, config, sign) => {
      const reach = await reachOn(config);
      const reached = [AUDIENCE, DESK, `${DESK}/`, `${AUDIENCE}/sse`, `${AUDIENCE}/gone`].map(async (aud) =>
        reach(await sign({ aud })),
      );
      expect(await Promise.all(reached)).toEqual(['all', '/mcp/desk', '/mcp/desk', '/mcp/sse', '']);
    },
  );

  it('that is opaque is held to its profile, when the answer is cached too', async () => {
    const oidc = await startOpaqueOidc();
    onTestFinished(oidc.close);
    const reach = await reachOn({ auth: { ...oauth, issuer: oidc.issuer, introspection: oidc.login } });
    const token = await oidc.token({ resource: DESK, scope: 'vault:read' });
    expect([await reach(token), await reach(token), oidc.introspections]).toEqual([
      '/mcp/desk',
      '/mcp/desk',
      1,
    ]);
  });

  it.each<[object, Claims, string]>([
    [{}, { aud: [DESK, AUDIENCE] }, 'all'],
    [{}, { aud: [DESK, 'account', 'https://other.example.com/mcp'] }, '/mcp/desk'],
    [{}, { aud: [DESK, 'https://other.example.com/mcp/sse'] }, '/mcp/desk'],
    [{}, { aud: `${DESK}/more` }, ''],
    [{ audience: DESK }, { aud: DESK }, '/mcp/desk'],
    [{ audience: 'https://example.com' }, { aud: 'https://example.com/desk' }, ''],
    [
      { audience: 'https://example.com/ai', resourceUrl: 'https://example.com/ai' },
      { aud: 'https://example.com/ai/desk' },
      '/mcp/desk',
    ],
    [{ audience: 'app', audienceClaim: 'client_id' }, { client_id: 'app', aud: DESK }, '/mcp/desk'],
  ])('under %j with %j reaches "%s"', async (settings, claims, expected) => {
    const reach = await reachOn({ auth: { ...oauth, ...settings } });
    expect(await reach(await issuer.token(claims))).toBe(expected);
  });

  it("for an audience that only looks like a profile's URL works on a host without profiles", async () => {
    const reach = async (audience: string) => {
      const { url } = await startHttp({ plugins, auth: { ...jwt, audience } });
      return statusOf(modern(url).send('tools/list', {}, bearer(await secretToken({ aud: DESK }))));
    };
    expect([await reach(DESK), await reach(AUDIENCE)]).toEqual([200, 401]);
  });

  it('keeps no stream open once a reload has narrowed where it works', async () => {
    const other = 'https://other.example.com/mcp';
    const before = await guardFor({ ...jwt, audience: [AUDIENCE, other] });
    const caller = await before.admit(await secretToken({ aud: [DESK, other] }));
    expect(await before.guard.stillAccepts(caller)).toBe(true);
    expect(await (await guardFor({ ...jwt, audience: AUDIENCE })).guard.stillAccepts(caller)).toBe(false);
  });
});

describe("a profile's metadata", () => {
  const profiles = {
    desk: { tools: { include: ['crm_*'] }, scopes: { anyOf: ['support', 'lead'] } },
    hr: { scopes: ['hr'] },
  };
  const read = async (url: string, path: string) => (await fetch(new URL(path, url))).json();

  it.each<[string, ConfigInput['http'], object, string]>([
    ['publicUrl', { publicUrl: 'https://example.com/team' }, {}, '/team/mcp/desk'],
    ['endpointUrl', { endpointUrl: 'https://example.com/ai' }, {}, '/ai/desk'],
    ['resourceUrl', {}, { resourceUrl: 'https://example.com/ai/' }, '/ai/desk'],
    ['the path /', { publicUrl: 'https://example.com', path: '/', sse: true }, {}, '/desk'],
  ])(
    'has its URL and its scopes, and its challenges point there, with %s',
    async (_, http, settings, path) => {
      const { url } = await startHttp({
        plugins,
        profiles,
        http,
        auth: { ...oauth, ...settings, requiredScopes: ['staff'] },
      });
      const desk = `${url.replace(/\/$/, '')}/desk`;
      for (const at of [path, new URL(desk).pathname]) {
        expect(await read(url, METADATA + at)).toMatchObject({
          resource: `https://example.com${path}`,
          scopes_supported: ['staff', 'support', 'lead', 'crm'],
        });
      }
      const resource_metadata = `https://example.com${METADATA}${path}`;
      const challenge = async (scope?: string) =>
        challengeOf(
          await modern(desk).send(
            'tools/call',
            { name: 'crm_read' },
            scope ? bearer(await issuer.token({ scope })) : {},
          ),
        );
      expect(await challenge()).toMatchObject({ resource_metadata, scope: 'staff support crm' });
      expect(await challenge('staff')).toMatchObject({ resource_metadata, scope: 'support staff' });
      expect(await challenge('staff lead')).toMatchObject({ resource_metadata, scope: 'crm staff lead' });
      const main = path.replace('/desk', '');
      expect(await read(url, METADATA + main)).toMatchObject({
        scopes_supported: ['staff', 'crm', 'payroll'],
      });
    },
  );

  it('leaves out of scopesSupported what only the rest of the host needs', async () => {
    const auth = { ...oauth, scopesSupported: 'openid crm payroll hr support' };
    const { url } = await startHttp({ plugins, profiles, auth });
    expect(await read(url, `${METADATA}/mcp/desk`)).toMatchObject({
      scopes_supported: ['openid', 'crm', 'support'],
    });
  });

  it('does not tell a visitor whether a name is a profile, unless it has scopes to ask for', async () => {
    const { url, reload } = await startReloadable({
      plugins,
      profiles,
      auth: { ...oauth, scopeClaims: ['groups'] },
    });
    const seen = async () => {
      const refusal = await modern(`${url}/desk`).send('tools/list');
      return [await read(url, `${METADATA}/mcp/desk`), challengeOf(refusal), await refusal.text()];
    };
    const known = await seen();
    await reload({ profiles: { hr: {} } });
    expect(await seen()).toEqual(known);
  });
});
