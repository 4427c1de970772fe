import { describe, expect, it } from 'vitest';
import { captureLog } from '../support/auth/log.js';
import { openLine, serveVault, statusOf } from '../support/auth/wire.js';

const PEEK = { name: 'vault_peek' };

describe('http.trustProxy', () => {
  it.each<[boolean | number | string | string[], string, string]>([
    [false, '192.0.2.1', '127.0.0.1'],
    [['10.0.0.0/8'], '192.0.2.1', '127.0.0.1'],
    [['loopback'], '192.0.2.9, 192.0.2.1', '192.0.2.1'],
    ['127.0.0.1, 10.0.0.0/8', '192.0.2.9, 192.0.2.1, 10.1.2.3', '192.0.2.1'],
    [2, '192.0.2.9, 192.0.2.1, 10.1.2.3', '192.0.2.1'],
    [true, '192.0.2.9, 192.0.2.1', '192.0.2.9'],
    [1, '192.0.2.1:4711', '192.0.2.1'],
    [1, '[2001:db8::1]:4711', '2001:db8::1'],
    [1, 'the admin', '127.0.0.1'],
  ])('%j, given "%s", audits calls and refusals as from %s', async (trustProxy, forwarded, address) => {
    const lines = captureLog();
    const url = await serveVault({ http: { trustProxy }, log: { level: 'info' } });
    const headers = { 'X-Forwarded-For': forwarded };
    await statusOf((await openLine('2025', url, {})).ask('tools/call', PEEK, headers));
    await statusOf(fetch(url, { method: 'PUT', headers }));
    expect(lines.filter(({ msg }) => msg === 'audit')).toMatchObject([{ address }, { address }]);
  });

  it('gives each client behind the proxy a rate limit of its own, which it cannot shed', async () => {
    const url = await serveVault({ http: { trustProxy: ['loopback'] }, limits: { callsPerMinute: 1 } });
    const line = await openLine('2026', url, {});
    const from = (address: string) => statusOf(line.ask('tools/call', PEEK, { 'X-Forwarded-For': address }));
    const statuses = [await from('192.0.2.1'), await from('192.0.2.2'), await from('192.0.2.3, 192.0.2.1')];
    expect(statuses).toEqual([200, 200, 429]);
  });

  it('stops startup if it is no address', async () => {
    await expect(serveVault({ http: { trustProxy: ['nginx'] } })).rejects.toThrow(/http.trustProxy.*nginx/);
  });
});
