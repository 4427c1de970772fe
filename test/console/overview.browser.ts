import { readFileSync, writeFileSync } from 'node:fs';
import { expect, it } from 'vitest';
import { project } from '../support/process.js';
import { source } from '../support/test-host.js';
import { expectAccessible, expectFitsPhone, openConsole, startConsole, tokenFor } from './support.js';
import { HOSTILE, startShop } from './traffic.js';

it('says how to connect, then charts the traffic and links each figure to its calls', async () => {
  const host = await startShop();
  const page = await openConsole(host.url);
  await page.getByText(host.url).waitFor();

  const agent = await tokenFor(['*'], { sub: 'u-1', email: 'agent@example.com' });
  await host.call('shop_find');
  await host.call('shop_refund');
  await host.call('shop_find', {}, agent);
  await host.call('shop_wipe', {}, agent);
  await host.call('shop_find', {}, 'a-key-that-is-not-known');
  await host.recorded(5);
  await page.getByRole('button', { name: '1 h' }).click();
  const chart = page.getByRole('img', { name: 'Chart of 4 calls over time, of which 2 failed.' });
  await chart.hover();
  await expect
    .poll(() => page.getByRole('figure').first().textContent())
    .toMatch(/All 0Failed 0\w+ \d+, \d\d:\d\d/);
  await page.getByText('Show the charts as a table').click();
  await page.getByRole('table', { name: 'Traffic over time' }).getByRole('cell').first().waitFor();
  await expectAccessible(page);
  await expectFitsPhone(page);

  const [tools, callers] = ['Top tools', 'Top callers'].map((name) => page.getByRole('table', { name }));
  for (const [link, calls] of [
    [
      page.getByRole('link', { name: '4', exact: true }),
      ['shop_wipe', 'shop_find', 'shop_refund', 'shop_find'],
    ],
    [page.getByRole('link', { name: '2', exact: true }), ['shop_wipe', 'shop_refund']],
    [tools?.getByRole('link', { name: 'shop_find' }), ['shop_find', 'shop_find']],
    [callers?.getByRole('link', { name: 'agent@example.com' }), ['shop_wipe', 'shop_find']],
    [callers?.getByRole('row', { name: 'admin' }).getByRole('link', { name: '1 failure' }), ['shop_refund']],
  ] as const) {
    await link?.click();
    await expect
      .poll(() => page.getByRole('table', { name: 'Calls' }).getByRole('link').allTextContents())
      .toEqual(calls);
    expect(page.url()).toContain('since=1h');
    await page.goBack();
  }

  await chart.dragTo(chart, { sourcePosition: { x: 100, y: 50 }, targetPosition: { x: 200, y: 50 } });
  await page.getByText('Nothing matches these filters').waitFor();
  expect(page.url()).toMatch(/#\/calls\?since=.+&until=/);
});

it('shows a source that is down with its stderr, a failed reload, and a host that has stopped', async () => {
  const host = await startConsole(
    { mcpServers: { files: { command: process.execPath, args: ['crash.js'] } } },
    { 'crash.js': `throw new Error(${JSON.stringify(`No such folder: ${HOSTILE}`)});` },
  );
  const page = await host.open();
  const attention = page.getByRole('region', { name: 'Needs attention' });
  await attention.getByText('files is down').waitFor();
  for (const place of [attention, page.getByRole('table', { name: 'Sources' })])
    await place.getByText('Error: No such folder: <img').last().waitFor();
  const config = readFileSync(host.file, 'utf8');
  writeFileSync(host.file, '{ "nonsense": true }');
  host.child.kill('SIGHUP');
  await attention.getByText('A reload failed').waitFor();
  const { auth } = JSON.parse(config);
  const extra = {
    type: 'api-key',
    keys: [{ name: 'new', secret: 'the-secret-of-the-new-key', scopes: ['*'] }],
  };
  writeFileSync(host.file, JSON.stringify({ nonsense: true, auth: [auth, extra].flat() }));
  host.child.kill('SIGHUP');
  await attention.getByText('still applies, except for auth').waitFor();
  await expectAccessible(page);
  await expectFitsPhone(page);

  await page.getByRole('table', { name: 'Sources' }).getByRole('link', { name: 'Stderr' }).click();
  const panel = page.getByRole('dialog', { name: 'files' });
  await panel.getByText('No such folder: <img').last().waitFor();
  await expectFitsPhone(page);
  expect(await panel.getByRole('link', { name: 'See its calls' }).getAttribute('href')).toBe(
    '#/calls?source=files',
  );
  await panel.getByRole('button', { name: 'Close' }).click();

  // The open page follows a reload.
  const policies = [{ name: 'all', tools: ['*'], action: 'approve', by: 'lead' }];
  writeFileSync(host.file, JSON.stringify({ ...JSON.parse(config), policies }));
  host.child.kill('SIGHUP');
  await page.getByRole('link', { name: 'Approvals' }).click();
  await page.getByText('Nothing is waiting for you').waitFor();
  await page.goBack();
  await attention.getByText('files is down').waitFor();

  host.child.kill('SIGKILL');
  await page.getByText('The host does not answer').first().waitFor();
  expect(await attention.textContent()).toContain('files is down');
});

it('shows each host on the store, withheld tools, and a gap in the history', async () => {
  const store = `${project()}/state.db`;
  const crm = source('crm', {
    withheld: [{ kind: 'tool', name: 'crm_export', reason: 'It is under review.' }],
  });
  const host = await startShop({ store, plugins: [crm.plugin] });
  await startShop({ store, name: 'replica' });
  // More refusals at once than the queue has room for.
  const refusal = {
    time: Date.now(),
    caller: 'anonymous',
    outcome: 'unauthenticated',
    durationMs: 0,
  } as const;
  for (let count = 0; count < 2000; count++)
    host.recorder.add({ ...refusal, requestId: `r${count}` }, { error: 'x'.repeat(2000) });
  await host.recorder.flush();

  const page = await openConsole(host.url);
  await page.getByRole('heading', { name: 'Sources of replica' }).waitFor();
  const attention = page.getByRole('region', { name: 'Needs attention' });
  await attention.getByText('The history has a gap').waitFor();
  await attention.getByText('1 tool is withheld').waitFor();
  await attention.getByRole('link', { name: 'See why' }).click();
  await page.getByRole('link', { name: 'crm_export' }).waitFor();
  expect(await page.getByRole('link', { name: 'shop_find' }).count()).toBe(0);
});
