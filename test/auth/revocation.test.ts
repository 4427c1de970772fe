import { copyFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it, onTestFinished, vi } from 'vitest';
import { FIXTURE } from '../protocol/fixture.js';
import { Certificates } from '../support/auth/certificates.js';
import { bearer } from '../support/auth/guard.js';
import { fetchTrusting } from '../support/auth/https.js';
import { AUDIENCE, now, SECRET, secretToken } from '../support/auth/issuer.js';
import { openLine, serveVault, statusOf } from '../support/auth/wire.js';
import { project, serveHttp, writeFiles } from '../support/process.js';

/** Opens each kind of stream that outlasts a call. `open` names those that have not ended. */
async function streamsOf(url: string, headers: Record<string, string>, send = fetch) {
  const [old, recent] = [
    await openLine('2025', url, headers, send),
    await openLine('2026', url, headers, send),
  ];
  const responses = {
    session: await send(url, { headers: { ...headers, ...old.session } }),
    sse: await send(new URL('/sse', url), { headers }),
    subscription: await recent.ask('subscriptions/listen', { notifications: { toolsListChanged: true } }),
  };
  const open = new Set(Object.keys(responses));
  for (const [kind, response] of Object.entries(responses)) {
    expect(response.status).toBe(200);
    response.text().then(
      () => open.delete(kind),
      () => {},
    );
  }
  return { old, open };
}

it('streams end when their token expires, but not that of a session with a fresh one', async () => {
  const url = await serveVault({ auth: { type: 'jwt', secret: SECRET, audience: AUDIENCE } });
  const lasting = async (seconds: number) => bearer(await secretToken({ exp: now() + seconds }));
  const [stale, refreshed] = [
    await streamsOf(url, await lasting(60)),
    await streamsOf(url, await lasting(60)),
  ];
  const fresh = await lasting(600);
  await statusOf(refreshed.old.ask('ping', {}, fresh));

  vi.useFakeTimers({ toFake: ['Date'], now: Date.now() + 61_000, shouldAdvanceTime: true });
  onTestFinished(() => void vi.useRealTimers());
  await expect.poll(() => [...stale.open, ...refreshed.open], { timeout: 10_000 }).toEqual(['session']);
  expect([...refreshed.open]).toEqual(['session']);
  expect(await statusOf(stale.old.ask('ping', {}, fresh))).toBe(200);
});

it('SIGHUP swaps keys and certificates, ends the streams of a revoked key, and keeps the last good certificate', async () => {
  const files = new Certificates();
  onTestFinished(() => files.remove());
  const ec = '-newkey ec -pkeyopt ec_paramgen_curve:P-256';
  files.issue('renewed', `${ec} -addext subjectAltName=IP:127.0.0.1`);
  const folder = project({ 'host.crt': files.text('ec-chain.crt'), 'host.key': files.text('ec.key') });
  const allow = (...names: string[]) => {
    const auth = { type: 'api-key', keys: names.map((name) => ({ name, secret: name, scopes: [] })) };
    const http = { sse: true, tls: { cert: 'host.crt', key: 'host.key' } };
    writeFiles(folder, { 'config.json': JSON.stringify({ plugins: [FIXTURE], auth, http }) });
  };
  allow('leaver', 'stayer');
  const host = await serveHttp(['--config', join(folder, 'config.json')]);
  const [before, after] = [fetchTrusting(files.text('root.crt')), fetchTrusting(files.text('renewed.crt'))];
  const leaver = await streamsOf(host.url, bearer('leaver'), before);
  const stayer = await streamsOf(host.url, bearer('stayer'), before);
  const list = async (name: string, send: typeof fetch) =>
    statusOf((await openLine('2026', host.url, bearer(name), send)).ask('tools/list'));

  allow('stayer', 'joiner');
  copyFileSync(files.path('renewed.crt'), join(folder, 'host.crt'));
  host.child.kill('SIGHUP');
  await host.logged(/not reloaded.*does not match/);
  expect([await list('leaver', before), await list('joiner', before)]).toEqual([401, 200]);

  copyFileSync(files.path('renewed.key'), join(folder, 'host.key'));
  host.child.kill('SIGHUP');
  await host.logged(/"msg":"reloaded"/);
  expect([await list('leaver', after), await list('joiner', after)]).toEqual([401, 200]);
  await expect.poll(() => [...leaver.open], { timeout: 10_000 }).toEqual([]);
  expect(stayer.open.size).toBe(3);
});
