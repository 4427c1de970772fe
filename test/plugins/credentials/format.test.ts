// What people and operators stored in format 1 must open in every later release.
import { copyFileSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { type Context, Credentials, definePlugin, inject, Tool } from 'flowforge-mcp';
import { expect, it, onTestFinished, vi } from 'vitest';
import { startHttp } from '../../support/clients.js';
import { ROOT } from '../../support/process.js';
import { DESCRIPTION } from '../../support/shop.js';
import { Front, PUBLIC_URL, whoami } from '../sign-in/server/support.js';
import { person, storeFile } from './support.js';

const FIXTURE = join(ROOT, 'test/fixtures/identity-1');
const facts = JSON.parse(readFileSync(join(FIXTURE, 'facts.json'), 'utf8'));

@Tool({ name: 'crm_use', description: DESCRIPTION })
class Use {
  constructor(@inject(Credentials) private readonly credentials: Credentials) {}

  async run(ctx: Context) {
    const token = await this.credentials.oauth({ mode: 'perUser', url: facts.upstream }).get(ctx);
    const secret = await this.credentials.fill(`\${user:A}`, ctx);
    // The values themselves would be masked.
    return `${token === facts.upstreamToken} ${secret === 'abcdefgh'}`;
  }
}

it('reads keys, blocks, a client, a sign-in and credentials of format 1', async () => {
  // While every token is fresh, neither the provider nor the upstream is asked.
  vi.useFakeTimers({ toFake: ['Date'], now: facts.writtenAt });
  onTestFinished(() => void vi.useRealTimers());
  const store = storeFile();
  copyFileSync(join(FIXTURE, 'store.db'), store);
  const { url } = await startHttp({
    store,
    storeKey: facts.storeKey,
    http: { publicUrl: PUBLIC_URL },
    rules: { 'similar-tools': 'off' },
    auth: [
      { type: 'oidc', issuer: facts.issuer, clientId: 'mcp-host', scopeClaims: ['groups'] },
      { type: 'api-key', managed: true },
    ],
    plugins: [whoami, definePlugin({ name: 'crm', tools: [Use] })],
  });
  const host = new Front(url, PUBLIC_URL);
  const { good, revoked, blocked } = facts.keys;

  const statuses = [good, revoked, blocked].map((access_token) => host.status({ access_token }));
  expect(await Promise.all(statuses)).toEqual([200, 401, 403]);
  expect(await host.whoami({ access_token: facts.accessToken })).toMatchObject({
    sub: 'clerk',
    scopes: ['support'],
  });
  expect((await host.browser().open(host.authorizeUrl(facts.clientId))).text).toContain('Notes');
  expect(await person(url, 'clerk', undefined, facts.accessToken).call()).toBe('true true');
});
