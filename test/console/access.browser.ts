import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import {
  ADMIN_KEY,
  AUTH,
  expectAccessible,
  expectFitsPhone,
  screenshots,
  startConsole,
  tokenFor,
} from './support.js';

const ORDERS = `
import { defineTool, z } from 'flowforge-mcp';
export const deleteOrder = defineTool({
  name: 'delete_order',
  description: 'Deletes one order permanently, and cannot be undone. Use it when a customer asks for its removal.',
  input: z.object({
    id: z.int().describe("The order's number, e.g. 1042."),
    note: z.string().optional().describe('Why it is deleted, e.g. "Duplicate".'),
  }),
  run: () => 'Deleted.',
});`;

async function start(config: object = {}) {
  const host = await startConsole(
    {
      plugins: [{ use: './orders.js', preset: 'essential' }],
      policies: [{ name: 'deletes', tools: ['delete_*'], action: 'approve', by: 'lead' }],
      audit: { to: './audit.jsonl' },
      ...config,
    },
    { 'orders.js': ORDERS },
  );
  const headers = (key: string) => ({ authorization: `Bearer ${key}`, 'content-type': 'application/json' });
  return Object.assign(host, {
    post: (path: string, body: object, key = ADMIN_KEY) =>
      fetch(new URL(`/console/api/${path}`, host.url), {
        method: 'POST',
        headers: headers(key),
        body: JSON.stringify(body),
      }),
    status: async (key: string) =>
      (await fetch(new URL('/approvals', host.url), { headers: headers(key) })).status,
    text: async (args: object, key: string) =>
      (await host.call('delete_order', args, key)).result.content[0].text,
    audited: () =>
      readFileSync(join(host.folder, 'audit.jsonl'), 'utf8')
        .trim()
        .split('\n')
        .map((line) => JSON.parse(line)),
  });
}

test('an approver with only the scope of the policy decides on a phone, with a reason', async () => {
  const host = await start();
  const support = await tokenFor([], { sub: 'u-17', email: 'support@example.com' });
  const calls = [{ id: 1, note: '<img src=x onerror=alert(1)>\u202egnp' }, { id: 2 }, { id: 3 }];
  for (const args of calls) await host.text(args, support);
  const page = await host.open('/', { key: await tokenFor(['lead'], { sub: 'lead' }), phone: true });
  const card = (id: number) => page.locator('.card', { hasText: `"id": ${id}` });

  await card(1).getByText('<img src=x onerror=alert(1)>\\u202egnp').waitFor();
  expect(await page.getByRole('link', { name: 'Calls' }).count()).toBe(0);
  await expectAccessible(page);
  await expectFitsPhone(page);

  const place = () => card(3).evaluate((one) => Object(one).offsetTop);
  const before = await place();
  await card(1).getByLabel('Reason').fill('Checked with the customer.');
  await card(1).getByRole('button', { name: 'Approve' }).click();
  await card(1).getByText('The call can run once.').waitFor();
  await card(2).getByLabel('Reason').fill('Archive it instead.');
  await card(2).getByRole('button', { name: 'Reject' }).press('Enter');
  await card(2).getByText('Rejected').waitFor();
  expect(await place()).toBe(before);

  await page.setViewportSize({ width: 1360, height: 1300 });
  await screenshots(page, 'approvals');
  const [{ id }] = JSON.parse((await host.cli('approvals', 'list', '--json')).stdout);
  await host.cli('approvals', 'reject', id);
  await card(3).getByText('No longer pending').waitFor();
  await page.getByText('Nothing is waiting for you').waitFor();

  expect(await host.text(calls[0] ?? {}, support)).toBe('Deleted.');
  expect(await host.text({ id: 2 }, support)).toContain('Archive it instead.');
  expect(host.audited().filter(({ route }) => route === 'POST /console/api/approvals')).toMatchObject([
    { caller: 'lead', decision: 'approved', approvalReason: 'Checked with the customer.' },
    { caller: 'lead', decision: 'rejected', rejectionReason: 'Archive it instead.' },
  ]);
});

test('an admin makes and revokes a key, and blocks and unblocks a caller', async () => {
  const host = await start();
  await host.post('keys', { name: 'support-bot', scopes: ['orders:read tickets'], expires: '30d' });
  const page = await host.open('/access');
  const dialog = page.getByRole('dialog');

  await page.getByRole('button', { name: 'Create key' }).click();
  await dialog.getByLabel('Name').fill('support-bot');
  await dialog.getByLabel('Scopes').fill('orders:read');
  await dialog.getByLabel('Scopes').press('Enter');
  await dialog.getByText('There is already a key named "support-bot"').waitFor();
  await expectAccessible(page);
  await screenshots(page, 'access-new');
  await dialog.getByLabel('Name').fill('nightly');
  await dialog.getByRole('button', { name: 'Create' }).click();
  const secret = await dialog.getByText(/^ffmcp_/).innerText();
  await expectFitsPhone(page);
  await dialog.getByRole('button', { name: 'Done' }).click();
  await expect.poll(() => page.evaluate('document.activeElement.textContent')).toBe('Create key');
  await expect.poll(() => host.status(secret)).toBe(200);
  expect(await page.content()).not.toContain(secret);

  await page.getByRole('button', { name: 'Block a caller' }).click();
  await dialog.getByLabel('Caller').fill('nightly');
  await dialog.getByRole('button', { name: 'Block' }).click();
  await expect.poll(() => host.status(secret)).toBe(403);
  await page.getByRole('row', { name: /nightly Blocked/ }).waitFor();
  await expectAccessible(page);
  await expectFitsPhone(page);
  await screenshots(page, 'access');
  await page.getByRole('button', { name: 'Unblock nightly' }).click();
  await dialog.getByRole('button', { name: 'Unblock' }).click();
  await expect.poll(() => host.status(secret)).toBe(200);

  await page.getByRole('button', { name: 'Revoke nightly' }).click();
  await dialog.getByRole('button', { name: 'Revoke' }).click();
  await page.getByRole('row', { name: /nightly.*Revoked/ }).waitFor();
  await expect.poll(() => host.status(secret)).toBe(401);

  const changes = host.audited().filter(({ target }) => target === 'nightly');
  expect(changes.map(({ caller, route }) => `${caller} ${route}`)).toEqual(
    ['keys', 'block', 'unblock', 'keys/revoke'].map((path) => `admin POST /console/api/${path}`),
  );
  expect(JSON.stringify(host.audited()) + host.stderr).not.toContain(secret);

  const reader = await host.open('/access', { scopes: ['console:read'] });
  await reader.getByRole('link', { name: 'support-bot' }).waitFor();
  expect(await reader.getByRole('main').getByRole('button').count()).toBe(0);
});

test('a key gives its maker no console right that they lack, and no approval of their own call', async () => {
  const host = await start({
    auth: [{ ...AUTH[0], impliedScopes: { auditor: ['console:payloads'] } }, AUTH[1]],
  });
  const admin = await tokenFor(['console:read', 'console:admin', 'lead', '*'], {
    sub: 'u-1',
    email: 'Ops@example.com',
  });
  const make = (name: string, scope: string, key = admin) =>
    host.post('keys', { name, scopes: [scope] }, key);
  const secretOf = async (response: Promise<Response>) => (await (await response).json()).secret;

  for (const scope of ['console:payloads', '*', 'auditor', 'shop,console:payloads'])
    expect((await make('wide', scope)).status, scope).toBe(403);
  expect((await make('no good', 'shop')).status).toBe(400);
  expect((await host.post('block', { caller: ' ops@example.com' }, admin)).status).toBe(409);

  const first = await secretOf(make('first', 'lead console:read console:admin'));
  await expect.poll(() => host.status(first)).toBe(200);
  const second = await secretOf(make('second', 'lead', first));
  await expect.poll(() => host.status(second)).toBe(200);
  // The same person, by a token that has no email.
  const { result } = await host.call('delete_order', { id: 1 }, await tokenFor([], { sub: 'u-1' }));
  const { id } = result._meta['flowforge-mcp/approval'];
  for (const key of [first, second])
    expect((await host.post('approvals', { id, decision: 'approve' }, key)).status).toBe(403);

  await host.post('block', { caller: 'ops@example.com' });
  await expect.poll(() => host.status(second)).toBe(403);
});
