// A host with a page that says who is visiting, for the tests of browser sessions.
import { join } from 'node:path';
import { type ConfigInput, definePlugin, inject, Route, type RouteContext, SignIn } from 'flowforge-mcp';
import type { Configuration } from 'oidc-provider';
import { onTestFinished, vi } from 'vitest';
import { startReloadable } from '../../support/clients.js';
import { project } from '../../support/process.js';
import { Browser } from '../../support/sign-in/browser.js';
import { startIdentityProvider } from '../../support/sign-in/identity-provider.js';

export const KEY = 'the-key-of-the-nightly-report';
export const KEYS = {
  type: 'api-key' as const,
  keys: [{ name: 'report', secret: KEY, scopes: ['reports'] }],
};

class Notes {
  constructor(@inject(SignIn) private readonly signIn: SignIn) {}

  async run(request: Request, ctx: RouteContext): Promise<Response> {
    const query = new URL(request.url).searchParams;
    const visitor = await this.signIn.visitor(request, ctx, { paste: query.has('paste') });
    if (visitor instanceof Response) return visitor;
    if (request.method === 'POST') return new Response(`Saved ${(await request.formData()).get('note')}`);
    if (query.has('token')) return Response.json((await this.signIn.providerToken(visitor.ctx)) ?? null);
    const { tokenInfo, callerId } = visitor.ctx;
    const isSignedIn = this.signIn.isSignedIn(visitor.ctx);
    if (query.has('json'))
      return Response.json({ ...tokenInfo, callerId, isSignedIn, sessionId: visitor.sessionId });
    const body = `<form method="post"><input type="hidden" name="csrf" value="${visitor.csrf}"><button>Save</button></form>`;
    return this.signIn.page({ title: 'Your <notes>', body, visitor });
  }
}

@Route({ method: 'GET', path: '/notes', public: true })
class ShowNotes extends Notes {}

@Route({ method: 'POST', path: '/notes', public: true })
class SaveNote extends Notes {}

const notes = definePlugin({
  name: 'notes',
  dependsOn: ['flowforge-mcp/sign-in'],
  routes: [ShowNotes, SaveNote],
});

export const storeFile = () => join(project({}), 'store.db');

export async function startSite(config: ConfigInput) {
  const plugins = [notes, ...(config.plugins ?? [])];
  const { url, reload } = await startReloadable({ store: ':memory:', ...config, plugins });
  const { origin } = new URL(url);
  const base = config.http?.publicUrl ?? origin;
  return {
    origin,
    base,
    reload,
    notes: `${base}/notes`,
    /** The visitor's `tokenInfo`, or the status of the answer that is given instead. */
    async whoIs(browser: Browser, headers: Record<string, string> = {}) {
      const response = await browser.fetch(`${base}/notes?json`, { headers });
      return response.ok ? JSON.parse(await response.text()) : response.status;
    },
  };
}

export async function startProvider(settings?: Configuration) {
  const provider = await startIdentityProvider(settings);
  onTestFinished(provider.close);
  return provider;
}

/** A provider, a host that has it as its only `auth`, and a browser. */
export async function startCompany(oidc: object = {}, settings?: Configuration) {
  const provider = await startProvider(settings);
  const site = await startSite({ auth: { ...provider.auth, ...oidc } });
  return { provider, site, browser: new Browser() };
}

/** Moves the clock on, until the test ends. */
export function skipMinutes(minutes: number): void {
  const now = Date.now();
  if (!vi.isFakeTimers()) vi.useFakeTimers({ toFake: ['Date'], now });
  onTestFinished(() => void vi.useRealTimers());
  vi.setSystemTime(now + minutes * 60_000);
}
