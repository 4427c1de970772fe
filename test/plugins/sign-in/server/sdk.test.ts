import * as second from '@modelcontextprotocol/client';
import { Client as FirstClient } from '@modelcontextprotocol/sdk/client/index.js';
import { StreamableHTTPClientTransport as FirstTransport } from '@modelcontextprotocol/sdk/client/streamableHttp.js';
import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { appMemory } from '../../../support/auth/app-memory.js';
import { type Message, MODERN, textOf } from '../../../support/clients.js';
import { type Front, later, PUBLIC_URL, REDIRECT, start } from './support.js';

const INFO = { name: 'test', version: '1.0.0' };

/** A client app that knows nothing yet, and keeps what it learns in memory. */
function appFor(host: Front, unforwarded?: RegExp) {
  const saved: Message = { signIns: 0 };
  const authProvider = {
    redirectUrl: REDIRECT,
    clientMetadata: { client_name: 'Notes', redirect_uris: [REDIRECT], scope: 'openid admins' },
    ...appMemory(saved),
    async redirectToAuthorization(url: URL) {
      saved.signIns++;
      saved.callback = (await host.browser().signIn(url, 'clerk')).url.searchParams;
    },
  };
  const throughProxy = (url: string | URL, init?: RequestInit) =>
    unforwarded?.test(new URL(url).pathname)
      ? Promise.resolve(new Response(null, { status: 404 }))
      : fetch(host.route(new URL(url)), init);
  return { saved, options: { authProvider, fetch: throughProxy } };
}

describe.each([
  {
    sdk: '1.x',
    newClient: () => new FirstClient(INFO),
    Transport: FirstTransport,
    answerIn: (callback: URLSearchParams) => callback.get('code'),
  },
  {
    sdk: '2.x',
    newClient: () => new second.Client(INFO, { versionNegotiation: { mode: { pin: MODERN } } }),
    Transport: second.StreamableHTTPClientTransport,
    answerIn: (callback: URLSearchParams) => callback,
  },
])('the official client $sdk', ({ newClient, Transport, answerIn }) => {
  async function signIn(url: URL, { saved, options }: ReturnType<typeof appFor>) {
    const refused = new Transport(url, options);
    await expect(newClient().connect(refused)).rejects.toThrow(/Unauthorized/);
    await refused.finishAuth(answerIn(saved.callback));
    const client = newClient();
    onTestFinished(() => client.close());
    await client.connect(new Transport(url, options));
    return client;
  }

  it.each([
    ['on a port of its own', undefined, undefined],
    ["behind a proxy's path prefix", PUBLIC_URL, undefined],
    [
      'whose proxy has its metadata only under that prefix',
      PUBLIC_URL,
      /^\/.well-known\/(oauth-auth|openid)/,
    ],
  ])('knows only the URL of a host %s, signs in, and stays signed in', async (_, publicUrl, unforwarded) => {
    const printed = [vi.spyOn(console, 'info'), vi.spyOn(console, 'log')];
    onTestFinished(() => void vi.restoreAllMocks());
    const { host, idp } = await start({}, { http: { publicUrl } });
    const app = appFor(host, unforwarded);
    const { saved } = app;
    const url = new URL(`${host.issuer}/mcp`);
    const client = await signIn(url, app);
    const caller = async () => JSON.parse(textOf(await client.callTool({ name: 'whoami' })));
    expect(await caller()).toMatchObject({ iss: idp.issuer, sub: 'clerk', scopes: ['support'] });

    const before = saved.tokens;
    idp.users.clerk.groups = ['billing'];
    later(602_000);
    expect(await caller()).toMatchObject({ sub: 'clerk', scopes: ['billing'] });
    expect(saved.tokens.refresh_token).not.toBe(before.refresh_token);
    expect(saved.signIns).toBe(1);
    expect(printed.flatMap((spy) => spy.mock.calls)).toEqual([]);
  });

  it.each([
    ['on a port of its own', undefined],
    ["behind a proxy's path prefix", PUBLIC_URL],
  ])("signs in at a profile's URL %s, and its tokens work only there", async (_, publicUrl) => {
    const { host } = await start({}, { http: { publicUrl }, profiles: { desk: { scopes: ['support'] } } });
    const app = appFor(host);
    const { saved } = app;
    const url = new URL(`${host.issuer}/mcp/desk`);
    const client = await signIn(url, app);
    later(602_000);
    expect(JSON.parse(textOf(await client.callTool({ name: 'whoami' })))).toMatchObject({ aud: url.href });
    expect([saved.signIns, await host.status(saved.tokens)]).toEqual([1, 401]);
  });
});
