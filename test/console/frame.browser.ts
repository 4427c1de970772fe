import { expect, it } from 'vitest';
import { openConsole } from './support.js';
import { startShop } from './traffic.js';

it('moves the title and the focus with the page, and remembers the theme', async () => {
  const host = await startShop({ name: 'shop-host' });
  const page = await openConsole(host.url, '/nowhere');
  const focused = () => expect.poll(() => page.evaluate('document.activeElement.textContent'));
  await page.keyboard.press('Tab');
  await focused().toBe('Skip to content');
  await page.keyboard.press('Enter');
  await focused().toBe('Not found');

  await page.getByRole('link', { name: 'Calls', exact: true }).press('Enter');
  await focused().toBe('Calls');
  expect(await page.title()).toBe('Calls · shop-host');

  const scheme = () => page.evaluate('getComputedStyle(document.documentElement).colorScheme');
  expect(await scheme()).toBe('light');
  await page.getByRole('button', { name: 'Use the dark theme' }).click();
  await page.reload();
  expect(await scheme()).toBe('dark');
});

it('takes an approver without console:read to Approvals, their only page', async () => {
  const host = await startShop({
    policies: [{ name: 'ask', tools: ['shop_wipe'], action: 'approve', by: 'lead' }],
  });
  const page = await openConsole(host.url, '/calls', { scopes: ['lead'] });
  expect(await page.getByRole('heading', { level: 1 }).textContent()).toBe('Approvals');
  expect(await page.getByRole('navigation', { name: 'Pages' }).getByRole('link').allTextContents()).toEqual([
    'Approvals',
  ]);
  expect(new URL(page.url()).hash).toBe('#/approvals');
});

it('asks nothing of the host while the tab is hidden, and one thing at a time', async () => {
  const host = await startShop();
  const page = await openConsole(host.url, '/nowhere');
  await page.clock.install();
  const setHidden = (hidden: boolean) =>
    page.evaluate(`Object.defineProperty(document, 'hidden', { value: ${hidden}, configurable: true });
      document.dispatchEvent(new Event('visibilitychange'))`);
  const answers: (() => Promise<void>)[] = [];
  await page.route(/api\/calls(\/newer|$)/, (route) => void answers.push(() => route.continue()));
  await page.getByRole('link', { name: 'Calls', exact: true }).click();
  await expect.poll(() => answers.length).toBe(1);
  await page.clock.runFor(20_000);

  await setHidden(true);
  await answers[0]?.();
  await page.getByText('No calls yet').waitFor();
  await page.clock.runFor(20_000);
  expect(answers).toHaveLength(1);
  await setHidden(false);
  await expect.poll(() => answers.length).toBe(2);
});

it('loses no typing while the browser refuses to change the address', async () => {
  const page = await openConsole((await startShop()).url, '/tools');
  await page.evaluate('history.replaceState = () => {}');
  await page.getByLabel('Search').pressSequentially('wipe');
  await page.getByText('1 of 3 tools').waitFor();
  await page.evaluate('delete history.replaceState');
  await expect.poll(() => page.url()).toContain('#/tools?q=wipe');
});
