// Pages for people and `authenticate` hooks, in the test kit.
import { definePlugin, Hook, inject, Route, type RouteContext, SignIn, ToolError } from 'flowforge-mcp';
import { expect, test } from 'vitest';
import { testHost } from '../support/test-host.js';

class Whoami {
  constructor(@inject(SignIn) private readonly signIn: SignIn) {}

  async run(request: Request, ctx: RouteContext) {
    const visitor = await this.signIn.visitor(request, ctx);
    if (visitor instanceof Response) return visitor;
    return this.signIn.page({ title: `Hello ${visitor.ctx.tokenInfo?.sub}`, body: `[${visitor.csrf}]` });
  }
}
@Route({ method: 'GET', path: '/whoami', public: true })
class Show extends Whoami {}
@Route({ method: 'POST', path: '/whoami', public: true })
class Save extends Whoami {}
const page = definePlugin({ name: 'page', dependsOn: ['flowforge-mcp/sign-in'], routes: [Show, Save] });

@Hook('authenticate')
class Badges {
  async run(credential: string) {
    if (credential === 'badge_lost') throw new ToolError('This badge is lost.');
    if (credential === 'badge_ann') return { claims: { iss: 'urn:badges', sub: 'ann', groups: ['staff'] } };
  }
}
const badges = { use: [Badges], name: 'badges' };
const auth = { type: 'plugin', name: 'badges', scopeClaims: ['groups'] } as const;

test("a page's visitor is the test's caller, whose forms need their own token", async () => {
  const host = await testHost({ plugins: [page], caller: { sub: 'ann', scopes: [] } });
  const html = await (await host.fetch('/whoami')).text();
  expect(html).toContain('Hello ann');
  const post = {
    method: 'POST',
    body: new URLSearchParams({ csrf: /\[([\w-]{20,})\]/.exec(html)?.[1] ?? '' }),
  };
  expect((await host.fetch('/whoami', post)).status).toBe(200);
  expect((await (await host.as({ sub: 'bob', scopes: [] })).fetch('/whoami', post)).status).toBe(403);
  expect((await (await host.as({})).fetch('/whoami')).status).toBe(303);
});

test('authenticate gives what the hooks make of a credential', async () => {
  const host = await testHost({ plugins: [badges], auth });
  expect(await host.authenticate('badge_ann')).toMatchObject({ sub: 'ann', scopes: ['staff'] });
  await expect(host.authenticate('badge_lost')).rejects.toMatchObject({
    status: 401,
    message: 'This badge is lost.',
  });
  await expect(host.authenticate('other')).rejects.toMatchObject({ status: 401 });
  await expect((await testHost({})).authenticate('badge_ann')).rejects.toThrow('needs `auth`');
});

test('with auth, a page checks the credential that a request brings', async () => {
  const host = await testHost({ plugins: [badges, page], auth, caller: { sub: 'bob', scopes: [] } });
  const visit = (badge: string) => host.fetch('/whoami', { headers: { authorization: `Bearer ${badge}` } });
  expect(await (await visit('badge_ann')).text()).toContain('Hello ann');
  expect((await visit('badge_lost')).status).toBe(303);
  expect(await (await host.fetch('/whoami')).text()).toContain('Hello bob');
});
