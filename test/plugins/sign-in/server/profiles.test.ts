import { type CallerInfo, type ConfigInput, definePlugin, Hook, ToolError } from 'flowforge-mcp';
import { expect, it, onTestFinished } from 'vitest';
import { type Message, startReloadable } from '../../../support/clients.js';
import { startIdentityProvider } from '../../../support/sign-in/identity-provider.js';
import { Front, later, whoami } from './support.js';

async function start(config: ConfigInput = {}) {
  const idp = await startIdentityProvider();
  onTestFinished(idp.close);
  const profiles = { desk: {}, mcp: {} };
  const base = { plugins: [whoami], store: ':memory:', auth: idp.auth, profiles, ...config };
  const { url, reload } = await startReloadable(base);
  const host = new Front(url);
  const { client_id } = await host.register();
  const statuses = (tokens: Message) =>
    Promise.all(['', '/desk', '/mcp'].map((at) => host.status(tokens, at)));
  const authorize = (resource: string) => host.browser().open(host.authorizeUrl(client_id, { resource }));
  return { host, url, reload, client_id, statuses, authorize };
}

const OTHER_TARGET = { status: 400, error: 'invalid_target' };

it("a token for the endpoint works on every profile, and one for a profile's URL only there, however spelt", async () => {
  const { host, url, client_id, statuses } = await start();
  const reach = async (resource?: string) => statuses(await host.signIn('clerk', client_id, { resource }));
  expect(await reach()).toEqual([200, 200, 200]);
  expect(await reach(`${url}/mcp`)).toEqual([401, 401, 200]);
  expect(await reach(`${url.replace('http://127.0.0.1', 'HTTP://localhost')}/a/../desk/`)).toEqual([
    401, 200, 401,
  ]);
});

it('neither a code nor a refresh token gives a token for another endpoint, nor is used up by asking', async () => {
  const { host, url, client_id, statuses } = await start();
  const code = await host.code(client_id, { resource: `${url}/desk` });
  expect(await host.token({ ...code, resource: url })).toMatchObject(OTHER_TARGET);
  const tokens = { client_id, ...(await host.token({ ...code, resource: `${url}/desk/` })) };
  for (const resource of [url, `${url}/mcp`])
    expect(await host.refresh(tokens, { resource })).toMatchObject(OTHER_TARGET);
  later(60_000);
  expect(await statuses(await host.refresh(tokens))).toEqual([401, 200, 401]);
  const wide = await host.signIn('clerk', client_id);
  expect(await host.refresh(wide, { resource: `${url}/desk` })).toMatchObject(OTHER_TARGET);
});

it('the consent page names the profile, and a reload that adds or removes one counts at once', async () => {
  const { host, url, reload, client_id, authorize } = await start();
  expect((await authorize(url)).text).toContain('everything here that you may use');
  expect((await authorize(`${url}/new`)).url.searchParams.get('error')).toBe('invalid_target');
  await reload({ profiles: { new: {} } });
  expect((await authorize(`${url}/new`)).text).toContain('in the profile new');
  const tokens = await host.signIn('clerk', client_id, { resource: `${url}/new` });
  expect(await host.status(tokens, '/new')).toBe(200);
  await reload({ profiles: undefined });
  expect([await host.status(tokens), await host.status(tokens, '/new')]).toEqual([401, 404]);
  expect(await host.refresh(tokens)).toMatchObject({ error: 'invalid_grant' });
});

it('a person who is turned away gets no code for a profile', async () => {
  @Hook('admit')
  class NoClerks {
    run({ tokenInfo }: CallerInfo) {
      if (tokenInfo?.sub === 'clerk') throw new ToolError('No clerks.');
    }
  }
  const { host, url, client_id } = await start({
    plugins: [definePlugin({ name: 'door', hooks: [NoClerks] })],
  });
  const page = await host
    .browser()
    .signIn(host.authorizeUrl(client_id, { resource: `${url}/desk` }), 'clerk');
  expect(page.url.searchParams.get('error')).toBe('access_denied');
});
