import { expect, it, onTestFinished, vi } from 'vitest';
import { selectTools, sortTools } from '../../plugins/console/web/pages/tools/selection.js';
import { CallHistory } from '../../plugins/history/calls/history.js';
import { startShop } from './traffic.js';
import { tokenFor } from './users.js';

it.each([{ history: { payloads: true } }, { audit: { to: () => {}, arguments: true } }])(
  'gives arguments and results only to console:payloads, and audits the reading, with %j',
  async (config) => {
    const host = await startShop(config);
    await host.call('shop_find', { note: 'the-private-note' });
    await host.recorded(1);
    const [{ id, requestId } = {}] = await host.rows();
    const admin = await tokenFor(['console:read', 'console:admin']);

    for (const path of [
      'calls',
      'calls/export',
      'calls/choices',
      'overview',
      `calls/one?id=${id}`,
      `calls/one?requestId=${requestId}`,
    ]) {
      const text = await (await host.api(path, admin)).text();
      expect(text, path).toContain('shop_find');
      expect(text, path).not.toContain('the-private');
    }
    expect((await host.api(`calls/payloads?id=${id}`, admin)).status).toBe(403);

    const auditor = await tokenFor(['console:read', 'console:payloads'], { sub: 'auditor' });
    const payloads = await (await host.api(`calls/payloads?id=${id}`, auditor)).json();
    expect(JSON.parse(payloads.arguments.json)).toEqual({ note: 'the-private-note' });
    await host.recorded(1, 'kind=change&caller=auditor');
    const [reading] = await host.rows('kind=change&caller=auditor');
    const { found } = await (await host.api(`calls/one?id=${reading?.id}`)).json();
    expect(found).toMatchObject({ call: { target: requestId }, fields: { action: 'read-payloads' } });
  },
);

it('refuses each route to someone without console:read, and explains a bad query', async () => {
  const host = await startShop();
  const stranger = await tokenFor(['shop']);
  for (const path of [
    'overview',
    'hosts',
    'calls',
    'calls/export',
    'calls/choices',
    'calls/one',
    'calls/newer',
    'calls/payloads',
  ])
    expect((await host.api(path, stranger)).status, path).toBe(403);

  const answer = async (path: string) => {
    const response = await host.api(path);
    return [response.status, await response.json()];
  };
  expect(await answer('calls?since=yesterday')).toEqual([
    400,
    { error: expect.stringContaining('since: Write 1h, 24h') },
  ]);
  expect(await answer('calls/export?kind=other')).toEqual([
    400,
    { error: 'kind: Write call, change or all.' },
  ]);
  expect(await answer('calls?cursor=nonsense')).toEqual([400, { error: expect.stringContaining('cursor') }]);
  expect(await answer(`calls/export?tool=${'x'.repeat(1001)}`)).toEqual([
    400,
    { error: expect.stringContaining('glob') },
  ]);
  expect(await answer('calls/one?id=nonsense')).toEqual([200, {}]);
  expect(await answer('calls/payloads?id=nonsense')).toEqual([
    404,
    { error: expect.stringContaining('no such call') },
  ]);
  expect(await answer('calls?caller=%00&tool=%25_%00')).toEqual([
    200,
    { rows: [], head: expect.any(String) },
  ]);
});

it("lists just what the Overview counts, and suggests the config's profiles", async () => {
  const host = await startShop({ profiles: { support: {} } });
  await host.call('shop_refund');
  const line = { time: Date.now(), caller: 'admin', durationMs: 0 };
  host.recorder.add({ ...line, requestId: 'a', outcome: 'rate_limited' }, {});
  host.recorder.add({ ...line, requestId: 'b', outcome: 'input_required', tool: 'shop_find' }, {});
  await host.recorded(3);
  const { timeline } = await (await host.api('overview')).json();
  expect(timeline.total).toMatchObject({ calls: 1, failures: 1 });
  for (const search of ['', 'outcome=failed', 'caller=admin', 'tool=shop_*'])
    expect(await host.rows(`counted=true&${search}`), search).toMatchObject([{ tool: 'shop_refund' }]);
  expect(await (await host.api('calls/choices')).json()).toMatchObject({ profiles: ['support'] });
});

it('takes no tool for unused while the history cannot be read', async () => {
  const host = await startShop();
  const usage = vi.spyOn(CallHistory.prototype, 'usage').mockRejectedValue(new Error('the-private-cause'));
  onTestFinished(() => usage.mockRestore());
  const list = await (await host.api('tools')).json();
  expect(list.warnings).toEqual(["Usage is not shown, as the host's store failed."]);
  expect(selectTools(sortTools(list.tools, undefined), { state: 'unused' }, false)).toEqual([]);
  expect(await (await host.api('tools/detail?name=shop_find')).json()).toMatchObject({ usage: null });
});
