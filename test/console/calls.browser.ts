import { readFile } from 'node:fs/promises';
import type { Page } from 'playwright-core';
import { expect, it } from 'vitest';
import { ADMIN_KEY, expectAccessible, expectFitsPhone, openConsole, tokenFor } from './support.js';
import { HOSTILE, startShop } from './traffic.js';

const namesIn = (page: Page, table = 'Calls') =>
  expect.poll(() =>
    page.getByRole('table', { name: table, exact: true }).getByRole('link').allTextContents(),
  );

it('shows calls live, and holds the list while it is paused or scrolled', async () => {
  const host = await startShop();
  const page = await openConsole(host.url, '/calls');
  await page.getByText('No calls yet').waitFor();
  await host.call('shop_find');
  await namesIn(page).toEqual(['shop_find']);

  await page.getByRole('button', { name: 'Pause' }).click();
  await Promise.all(Array.from({ length: 51 }, () => host.call('shop_refund')));
  await page.getByRole('button', { name: 'Show 50+ new calls' }).waitFor();
  await namesIn(page).toEqual(['shop_find']);
  await page.getByRole('button', { name: 'Resume' }).click();
  await namesIn(page).toEqual(Array(50).fill('shop_refund'));

  await page.evaluate('scrollTo(0, 800)');
  await host.call('shop_wipe');
  const waiting = page.getByRole('button', { name: /Show \d new call/ });
  await waiting.waitFor();
  await namesIn(page).not.toContain('shop_wipe');
  await waiting.click();
  await namesIn(page).toContain('shop_wipe');

  await page.getByRole('link', { name: 'Older' }).click();
  await namesIn(page).toEqual(['shop_refund', 'shop_refund', 'shop_find']);
  await page.goBack();
  await namesIn(page).toHaveLength(50);
});

it('combines filters, keeps them in the URL, and exports what they match', async () => {
  const host = await startShop({ profiles: { support: {} } });
  const agent = await tokenFor(['*'], { sub: 'u-1', email: 'agent@example.com' });
  await host.call('shop_find', {}, agent);
  await host.call('shop_refund', {}, agent, '/support');
  await host.call('shop_wipe', {}, agent);
  await host.call('shop_refund');
  await host.recorded(4);
  const page = await openConsole(host.url, '/calls');

  await page.getByLabel('Tool').fill('refu');
  await namesIn(page).toEqual(['shop_refund', 'shop_refund']);
  await page.getByLabel('Tool').clear();
  await page.getByLabel('Caller').fill('agent@example.com');
  await namesIn(page).toEqual(['shop_wipe', 'shop_refund', 'shop_find']);
  await page.getByLabel('Outcome').selectOption('Failed');
  await page.getByLabel('Time').selectOption('Last hour');
  await page.getByLabel('Source').fill('shop');
  await namesIn(page).toEqual(['shop_wipe', 'shop_refund']);
  await page.getByLabel('Tool').pressSequentially('*_w*');
  await namesIn(page).toEqual(['shop_wipe']);
  await page.goBack();
  await page.getByLabel('Profile').fill('support');
  await page.reload();
  await namesIn(page).toEqual(['shop_refund']);
  expect(new URL(page.url()).hash).toBe(
    '#/calls?caller=agent%40example.com&outcome=failed&since=1h&source=shop&profile=support',
  );
  await expectAccessible(page);
  await expectFitsPhone(page);

  const [download] = await Promise.all([
    page.waitForEvent('download'),
    page.getByRole('button', { name: 'Export CSV' }).click(),
  ]);
  const lines = (await readFile(await download.path(), 'utf8')).trim().split('\n');
  expect(lines).toEqual([expect.stringContaining('outcome'), expect.stringContaining('shop_refund')]);

  await page.getByLabel('Time').selectOption('Between…');
  await page.getByLabel('To', { exact: true }).fill('2020-01-01T00:00');
  await page.getByText('Nothing matches these filters').waitFor();
  await page.getByRole('link', { name: 'Clear filters' }).click();
  await namesIn(page).toHaveLength(4);
  await page.getByRole('button', { name: 'Admin actions' }).click();
  await namesIn(page).toEqual(['GET /console/api/calls/export']);
});

it('opens a script to its inner calls, why they failed, and the policy, by keyboard too', async () => {
  const host = await startShop({ code: true, history: { payloads: true } });
  const code = 'await tools.shop_refund({}).catch(() => {}); await tools.shop_wipe({})';
  await host.call('run_code', { code }, ADMIN_KEY);
  await host.recorded(3);
  const page = await openConsole(host.url, '/calls');
  const [script, panel] = [page.getByRole('link', { name: 'run_code' }).first(), page.getByRole('dialog')];
  await script.press('Enter');
  await namesIn(page, 'Inner calls').toEqual(['shop_refund', 'shop_wipe']);
  await panel.getByText(code).waitFor();
  await panel.getByRole('button', { name: 'JSON' }).click();
  await panel.getByText('"isError": true').waitFor();
  await expectAccessible(page);
  await expectFitsPhone(page);

  await panel.getByRole('link', { name: 'shop_wipe' }).click();
  await panel.getByText('no-wipes', { exact: true }).waitFor();
  await page.goBack();
  await panel.getByRole('link', { name: 'shop_refund' }).click();
  await panel.getByRole('heading', { name: 'shop_refund' }).waitFor();
  expect(await panel.textContent()).toContain(HOSTILE.replace('\u202E', 'U+202E'));
  await panel.getByRole('link', { name: 'run_code' }).click();
  await panel.getByRole('heading', { name: 'run_code' }).waitFor();

  await page.keyboard.press('Escape');
  await panel.waitFor({ state: 'detached' });
  expect(await page.evaluate('document.activeElement.textContent')).toBe('run_code');
});

it('opens a call from its URL, and says why its arguments are not shown', async () => {
  const [kept, bare] = await Promise.all([startShop({ history: { payloads: true } }), startShop()]);
  for (const [host, why] of [
    [kept, 'needs the scope console:payloads'],
    [bare, 'history: { payloads: true }'],
  ] as const) {
    await host.call('shop_find', { note: 'the-private-note' });
    await host.recorded(1);
    const [row] = await host.rows();
    const page = await openConsole(host.url, `/calls?requestId=${row?.requestId}`, {
      scopes: ['console:read'],
    });
    await page.getByRole('dialog').getByText(why).waitFor();
    expect(await page.content()).not.toContain('the-private');
  }
});
