import { definePlugin, inject, Service } from 'flowforge-mcp';
import { describe, expect, it } from 'vitest';
import { networkOf, RateLimit } from '../../../../plugins/sign-in/server/rate.js';
import { Registrations } from '../../../../plugins/sign-in/server/registrations.js';
import { testHost } from '../../../support/test-host.js';
import { later, REDIRECT, start } from './support.js';

const DAY_MS = 86_400_000;
const CURSOR = [
  'http://localhost:8787/callback',
  'https://www.cursor.com/agents/mcp/oauth/callback',
  'cursor://anysphere.cursor-mcp/oauth/callback',
];
const VS_CODE = ['http://127.0.0.1:33418/', 'https://vscode.dev/redirect'];
const LOCAL_HTTPS = ['https://localhost:3000/callback'];
const CLAUDE = ['https://claude.ai/api/mcp/auth_callback'];
const CHATGPT = [
  'https://chatgpt.com/connector/oauth/ID',
  'https://chatgpt.com/connector_platform_oauth_redirect',
];

describe('a client that registers', () => {
  // The browser stops before each of these redirects.
  it.each([
    ['Claude, anew for each connection', CLAUDE, [...CLAUDE, ...CLAUDE]],
    ['ChatGPT', CHATGPT, CHATGPT],
    ['Cursor, at each of its redirects', CURSOR, CURSOR],
    ["a web app on its developer's computer", LOCAL_HTTPS, LOCAL_HTTPS],
    ['VS Code, also when its port is busy', VS_CODE, [...VS_CODE, 'http://127.0.0.1:59656/']],
  ])('signs in as %s', async (_, redirect_uris, used) => {
    const { host } = await start();
    const signIns = [];
    for (const redirect_uri of used) {
      const client = await host.register({ redirect_uris, application_type: 'web', scope: 'its own' });
      expect(client).toMatchObject({ status: 201, redirect_uris });
      signIns.push(await host.signIn('clerk', client.client_id, { redirect_uri }));
    }
    for (const tokens of signIns) expect(await host.status(tokens)).toBe(200);
  });

  it('keeps only its acceptable redirects, and is refused if it has none', async () => {
    const { host } = await start();
    const bad = [
      ...[
        'javascript:alert(1)',
        'JavaScript://x/%0aalert(1)',
        ' javascript:1',
        'data:text/html,x',
        'file:///x',
      ],
      ...['http://app.example.com/', 'http://localhost.example.com/', 'https://a.example.com@b.example.com/'],
      ...['https://app.example.com/#x', `https://app.example.com/${'x'.repeat(1024)}`, '/relative', 7],
    ];
    expect((await host.register({ redirect_uris: [...bad, REDIRECT] })).redirect_uris).toEqual([REDIRECT]);
    for (const redirect_uris of [bad, undefined, REDIRECT])
      expect(await host.register({ redirect_uris })).toMatchObject({
        status: 400,
        error: 'invalid_redirect_uri',
      });
  });

  it('gets a refresh token and no other grant, whatever it asks for, and cannot choose its id', async () => {
    const { host } = await start();
    const client = await host.register({ grant_types: ['client_credentials'], client_id: 'mine' });
    expect(client.client_id).not.toBe('mine');
    expect(await host.refresh(await host.signIn('clerk', client.client_id))).toMatchObject({ status: 200 });
    expect(await host.token({ grant_type: 'client_credentials', client_id: client.client_id })).toMatchObject(
      {
        error: 'unsupported_grant_type',
      },
    );
  });

  it('with a secret must send it, in the form or the header', async () => {
    const { host } = await start();
    const { client_id, client_secret } = await host.register({ token_endpoint_auth_method: undefined });
    const fields = await host.code(client_id);
    const basic = (secret: string) => ({ authorization: `Basic ${btoa(`${client_id}:${secret}`)}` });

    expect(await host.token(fields)).toMatchObject({ status: 401, error: 'invalid_client' });
    expect((await host.token(fields, basic('wrong'))).headers.get('www-authenticate')).toMatch(/^Basic/);
    const tokens = await host.token(fields, basic(client_secret));
    expect(await host.refresh({ client_id, ...tokens }, { client_secret })).toMatchObject({ status: 200 });
  });

  it('is told what is wrong with a body that is large or not JSON', async () => {
    const { host } = await start();
    const json = { 'content-type': 'application/json; charset=utf-8' };
    expect(await host.register({ client_name: 'x'.repeat(9000) })).toMatchObject({ status: 413 });
    for (const body of ['{', '[]', 'null', ''])
      expect(await host.post('/oauth/register', body, json)).toMatchObject({
        status: 400,
        error: 'invalid_request',
      });
    expect((await host.register({ client_name: 'x'.repeat(900) })).client_name).toHaveLength(100);
  });

  it('expires after 30 days unless someone signs in to it', async () => {
    const { host } = await start();
    const [unused, used] = [await host.register(), await host.signIn()];
    later(31 * DAY_MS);
    const status = async ({ client_id }: typeof used) =>
      (await host.browser().open(host.authorizeUrl(client_id))).status;
    expect([await status(unused), await status(used)]).toEqual([400, 200]);
  });
});

describe('registrations', () => {
  async function open(most: { unused: number; perPerson: number }) {
    let opened: Registrations | undefined;
    @Service()
    class Probe {
      constructor(@inject(Registrations) registrations: Registrations) {
        opened = Object.assign(registrations, { most });
      }
    }
    await testHost({ plugins: [definePlugin({ name: 'probe', sources: [Probe] })] });
    const registrations = opened as Registrations;
    const add = async (id: string, network: string) => {
      later(1);
      await registrations.add(id, {}, network);
    };
    const kept = async (ids: string[]) =>
      (await Promise.all(ids.map(async (id) => (await registrations.find(id)) && id))).filter(Boolean);
    return { registrations, add, kept };
  }

  it("in a flood displace only the flood's own oldest, and never a client in use", async () => {
    const { registrations, add, kept } = await open({ unused: 4, perPerson: 9 });
    await add('used', 'flood');
    await registrations.keep('used', 'clerk', DAY_MS);
    await add('waiting', 'office');
    const flood = ['a', 'b', 'c', 'd', 'e', 'f'];
    for (const id of flood) await add(id, 'flood');
    await add('new', 'home');

    expect(await kept(['used', 'waiting', 'new', ...flood])).toEqual(['used', 'waiting', 'new', 'e', 'f']);
  });

  it('that one person has put to use are bounded too', async () => {
    const { registrations, add, kept } = await open({ unused: 9, perPerson: 2 });
    for (const id of ['other', 'a', 'b', 'c']) {
      await add(id, 'office');
      await registrations.keep(id, id === 'other' ? 'manager' : 'clerk', DAY_MS);
    }
    expect(await kept(['other', 'a', 'b', 'c'])).toEqual(['other', 'b', 'c']);
  });

  it('from one address are limited to 300 at once and five a second, and a refusal costs nothing', () => {
    const limit = new RateLimit();
    const taken = (network: string, times: number) => {
      let count = 0;
      for (let tries = 0; tries < times; tries++) {
        try {
          limit.take(network);
          count++;
        } catch {}
      }
      return count;
    };
    later(0);
    expect([taken('flood', 1000), taken('office', 1)]).toEqual([300, 1]);
    later(1000);
    expect(taken('flood', 1000)).toBe(5);
  });

  it('are counted by IPv4 address, or by IPv6 /64', () => {
    const addresses = [
      '192.0.2.1',
      '::ffff:192.0.2.1',
      '2001:DB8::1',
      '2001:db8:0:1:2:3:4:5',
      '::1',
      undefined,
    ];
    expect(addresses.map(networkOf)).toEqual([
      '192.0.2.1',
      '::ffff:192.0.2.1',
      '2001:db8:0:0',
      '2001:db8:0:1',
      '0:0:0:0',
      '',
    ]);
  });
});
