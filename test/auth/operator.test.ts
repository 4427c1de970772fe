import { inspect } from 'node:util';
import { createHost } from 'flowforge-mcp';
import { describe, expect, it } from 'vitest';
import { bearer } from '../support/auth/guard.js';
import { AUDIENCE, now, SECRET, secretToken } from '../support/auth/issuer.js';
import { captureLog } from '../support/auth/log.js';
import { vault } from '../support/auth/vault.js';
import { ERAS, openLine, serveVault, statusOf } from '../support/auth/wire.js';

type Config = Parameters<typeof createHost>[0];

const jwt = { type: 'jwt', secret: SECRET, audience: AUDIENCE } as const;

/** Starts a host without opening its port. */
async function start(config: Config): Promise<void> {
  const host = await createHost({ plugins: [vault], transport: 'http', log: { level: 'warn' }, ...config });
  await host.fetch(new Request('http://127.0.0.1/health'));
  await host.close();
}

describe('startup', () => {
  it.each<[string, Config, RegExp]>([
    ['an unset secret', { auth: { type: 'jwt', secret: undefined } }, /auth\.secret.*empty/s],
    ['an empty key', { auth: { type: 'api-key', secret: '\n' } }, /auth\.secret.*empty/s],
    ['a short secret', { auth: { type: 'jwt', secret: 'hunter2' } }, /auth\.secret.*32 bytes/s],
    ['a Redis URL of another kind', { cluster: { redisUrl: 'tcp://:hunter2@127.0.0.1' } }, /redisUrl/],
    ['a network address without auth', { http: { host: '0.0.0.0' } }, /auth must be written out/],
  ])('refuses %s, and shows no secret', async (_, config, message) => {
    const error = await start(config).catch((thrown: unknown) => thrown);
    expect(error).toMatchObject({ code: 'config', message: expect.stringMatching(message) });
    expect(inspect(error)).not.toContain('hunter2');
  });

  it.each<[string, Config]>([
    ['scopes do not apply', { auth: { type: 'none' } }],
    ['auth.audience', { auth: { type: 'jwt', secret: SECRET } }],
    ['limits.callsPerMinute', { auth: jwt, http: { host: '0.0.0.0' } }],
  ])('warns: %s', async (warning, config) => {
    const lines = captureLog();
    await start(config);
    expect(lines.map((line) => line.msg)).toEqual([expect.stringContaining(warning)]);
  });
});

describe('the audit log', () => {
  it.each(ERAS)('says who was refused what, as it does for a call that ran (%s)', async (era) => {
    const lines: object[] = [];
    const audit = { to: (line: object) => void lines.push(line), arguments: true };
    const url = await serveVault({ auth: jwt, audit, limits: { callsPerMinute: 1 } });
    const line = await openLine(era, url, bearer(await secretToken()));
    await statusOf(line.ask('tools/call', { name: 'vault_whoami' }));
    await expect.poll(() => lines).toHaveLength(1);
    const { session } = lines[0] as { session?: string };
    for (const name of ['vault_peek', 'vault_whoami'])
      await statusOf(line.ask('tools/call', { name, arguments: { box: 7, password: 'hunter2' } }));
    const known = { session, client: 'test', arguments: { box: 7 } };
    expect(lines.slice(1)).toMatchObject([
      { ...known, outcome: 'forbidden' },
      { ...known, outcome: 'rate_limited' },
    ]);
    expect(JSON.stringify(lines)).not.toContain('hunter2');
  });

  it('has one line for each refusal, with the check that failed and no token', async () => {
    const lines = captureLog();
    const url = await serveVault({ auth: jwt, limits: { callsPerMinute: 1 }, log: { level: 'debug' } });
    const [expired, good] = [await secretToken({ exp: now() - 60 }), await secretToken()];
    const line = await openLine('2026', url, bearer(good));
    await statusOf(line.ask('tools/call', { name: 'vault_whoami' }, bearer(expired)));
    for (const name of ['vault_peek', 'vault_whoami', 'vault_whoami']) {
      await statusOf(line.ask('tools/call', { name }));
    }
    const known = { caller: 'user-1', plugin: 'vault', durationMs: expect.any(Number) };
    expect(lines.filter(({ msg }) => msg === 'audit')).toMatchObject([
      { caller: 'anonymous', outcome: 'unauthenticated', reason: 'The token has expired (exp).' },
      { ...known, tool: 'vault_peek', outcome: 'forbidden', reason: 'Missing scope: vault:read' },
      { ...known, tool: 'vault_whoami', outcome: 'ok' },
      { ...known, tool: 'vault_whoami', outcome: 'rate_limited' },
    ]);
    for (const secret of [expired, good, SECRET]) expect(JSON.stringify(lines)).not.toContain(secret);
  });
});
