import { describe, expect, it } from 'vitest';
import { bearer } from '../support/auth/guard.js';
import { AUDIENCE, SECRET, secretToken } from '../support/auth/issuer.js';
import { runs } from '../support/auth/vault.js';
import { ERAS, message, openLine, post, serveVault, statusOf } from '../support/auth/wire.js';

const auth = { type: 'jwt', secret: SECRET, audience: AUDIENCE } as const;
const as = async (sub: string) => bearer(await secretToken({ sub, scope: 'vault:read' }));
const PEEK = { name: 'vault_peek' };

describe('limits.callsPerMinute', () => {
  it.each(ERAS)('counts calls, prompts, reads and completions for each subject (%s)', async (era) => {
    const url = await serveVault({ auth, limits: { callsPerMinute: 4 } });
    const line = await openLine(era, url, await as('a'));
    const ref = { type: 'ref/prompt', name: 'vault_audit' };
    await statusOf(line.ask('tools/call', PEEK));
    await statusOf(line.ask('prompts/get', { name: 'vault_audit', arguments: { box: '1' } }));
    await statusOf(line.ask('resources/read', { uri: 'vault://ledger' }));
    await statusOf(line.ask('completion/complete', { ref, argument: { name: 'box', value: '' } }));
    await expect.poll(() => runs.length).toBe(4);

    const refused = await line.ask('tools/call', PEEK, await as('a'));
    expect(refused.status).toBe(429);
    expect(refused.headers.get('retry-after')).toMatch(/^([1-9]|[1-5]\d|60)$/);
    expect(await refused.text()).toContain('callsPerMinute');
    expect(runs).toHaveLength(4);

    expect((await line.ask('tools/list')).ok).toBe(true);
    expect((await (await openLine(era, url, await as('b'))).ask('tools/call', PEEK)).ok).toBe(true);
  });

  it('counts each call of a batch', async () => {
    const url = await serveVault({ auth, limits: { callsPerMinute: 2 } });
    const credentials = await as('a');
    const { session } = await openLine('2025', url, credentials);
    const batch = [1, 2, 3].map(() => message('tools/call', PEEK));
    expect(await statusOf(post(url, batch, { ...session, ...credentials }))).toBe(429);
    expect(runs).toEqual([]);
  });

  it('holds without authentication, whatever a client says of its address', async () => {
    const line = await openLine('2026', await serveVault({ limits: { callsPerMinute: 1 } }), {});
    const from = (address: string) => statusOf(line.ask('tools/call', PEEK, { 'X-Forwarded-For': address }));
    expect([await from('192.0.2.1'), await from('192.0.2.2')]).toEqual([200, 429]);
  });
});
