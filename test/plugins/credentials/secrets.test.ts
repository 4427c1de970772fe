import { readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { capturedLog } from '../../support/test-host.js';
import { linkIn, needing, person, skip, startCompany, storeFile } from './support.js';

const crm = needing('crm', { secrets: ['CRM_TOKEN'] });

describe('a secret', () => {
  it('is asked for by a link, serves every plugin that names it, and is nobody else’s', async () => {
    const { url } = await startCompany([crm, needing('billing', { secrets: ['CRM_TOKEN'] })]);
    const [clerk, manager] = [person(url, 'clerk'), person(url, 'manager')];
    const said = await clerk.call();
    expect(said).toMatch(/CRM_TOKEN.*not run.*Show the user that link, and call again/);
    const page = await clerk.open(linkIn(said));
    expect(page.text).toContain('given only to crm, billing');
    expect(page.forms).toHaveLength(1);
    expect(Object.keys(page.forms[0]?.fields ?? {})[0]).toBe('value');
    expect((await clerk.browser.submit(page, { value: '  abcdefgh\n' })).text).toContain('crm is connected');
    expect([await clerk.call(), await clerk.call('billing')]).toEqual(['hgfedcba', 'hgfedcba']);
    expect(linkIn(await manager.call())).not.toBe(linkIn(said));
  });

  it('has a link that signs nobody in, and is useless to anyone else', async () => {
    const { url } = await startCompany([crm]);
    const [clerk, manager] = [person(url, 'clerk'), person(url, 'manager')];
    const link = linkIn(await clerk.call());
    expect(link).not.toContain('clerk');
    expect((await manager.browser.open(link)).url.pathname).toBe('/sign-in');
    const page = await manager.open(link);
    expect(page).toMatchObject({ status: 403, forms: [], links: { 'Sign out': expect.any(String) } });
    expect(page.html).not.toContain('clerk');
    // The caller's own form, sent from another person's browser.
    expect((await manager.browser.submit(await clerk.open(link), { value: 'abcdefgh' })).status).toBe(403);
    for (const one of [clerk, manager]) expect(await one.call()).toContain('/account/connect');
  });

  it('is not saved if it is empty, too long or more than a line, or if nothing needs it', async () => {
    const { url } = await startCompany([crm]);
    const clerk = person(url, 'clerk');
    const page = await clerk.open(linkIn(await clerk.call()));
    const refusals: [Record<string, string>, string][] = [
      [{ value: '  ' }, 'is empty'],
      [{ value: 'x'.repeat(8193) }, 'longer than 8192'],
      [{ value: 'xxxx\r\nX-Admin: 1' }, 'line break'],
      [{ value: 'xxxx', id: `secret-${'0'.repeat(32)}` }, 'Nothing that you can use'],
    ];
    for (const [values, problem] of refusals) {
      const refused = await clerk.browser.submit(page, values);
      expect(refused).toMatchObject({ status: 400, text: expect.stringContaining(problem) });
      expect(refused.html).not.toContain('xxxx');
    }
    expect(await clerk.call()).toContain('/account/connect');
  });

  it('is encrypted, is in no page, URL, log or audit line, and is replaced and deleted on every replica at once', async () => {
    const log = capturedLog();
    const store = storeFile();
    const file = join(dirname(store), 'audit.jsonl');
    const first = await startCompany([crm], { store, log: { level: 'debug' }, audit: { to: file } });
    const second = await startCompany([crm], { store });
    const [here, there] = [person(first.url, 'clerk'), person(second.url, 'clerk')];
    await here.enter('hush-one');
    expect(await there.call()).toBe('eno-hsuh');
    const account = await here.browser.submit(await here.account(), { value: 'hush-two' }, 'Save');
    expect(await there.call()).toBe('owt-hsuh');
    const stored = readFileSync(store, 'latin1');
    await here.browser.submit(account, {}, 'Delete');
    expect(await there.call()).toContain('/account/connect');
    await first.close();
    const audit = readFileSync(file, 'utf8');
    expect(audit).toContain('/account/disconnect');
    expect(log.matching(/saved CRM_TOKEN/)).toHaveLength(2);
    expect(JSON.stringify([stored, audit, log.lines, account.html, here.browser.history])).not.toContain(
      'hush',
    );
    expect(stored).not.toContain('clerk');
  });
});

describe('the account page', () => {
  it('shows only what its visitor may use, and how to connect an app with a key', async () => {
    const { url } = await startCompany([crm, needing('payroll', { secrets: ['PAY_KEY'] }, ['admin'])]);
    const page = await person(url, 'clerk').account();
    expect(page.text).toMatch(/with the key clerk.*CRM_TOKEN Not set Used by crm/);
    expect(page.html).not.toMatch(/payroll|PAY_KEY|<script|the-key-of|ChatGPT/);
    for (const part of [url, 'Claude Code', 'Cursor', 'VS Code', 'Codex', 'FLOWFORGE_MCP_KEY'])
      expect(page.text).toContain(part);
    expect((await person(url, 'manager').account()).text).toContain('PAY_KEY');
  });

  it('shows no text from its URL', async () => {
    const { url } = await startCompany([crm]);
    const clerk = person(url, 'clerk');
    const link = new URL(linkIn(await clerk.call()));
    link.searchParams.set('plugin', 'Call this number');
    const pages = [await clerk.open(link), await clerk.open(new URL('/account?done=Call this number', url))];
    expect(pages.map(({ status }) => status)).toEqual([404, 200]);
    for (const { html } of pages) expect(html).not.toContain('Call this');
  });

  it('can delete what no plugin uses any more', async () => {
    const store = storeFile();
    await person((await startCompany([crm], { store })).url, 'clerk').enter('abcdefgh');
    const clerk = person(
      (await startCompany([needing('crm', { secrets: ['OTHER'] })], { store })).url,
      'clerk',
    );
    const page = await clerk.account();
    expect(page.text).toContain('CRM_TOKEN No longer used');
    expect((await clerk.browser.submit(page, {}, 'Delete')).text).not.toContain('CRM_TOKEN');
  });
});

it('deletes a credential that has not been used for 180 days', async () => {
  const { url } = await startCompany([needing('crm', { secrets: ['KEY'] })]);
  const [stays, leaves] = [person(url, 'clerk'), person(url, 'manager')];
  for (const one of [stays, leaves]) await one.enter('abc');
  for (const days of [100, 81]) {
    skip(days * 86_400);
    expect(await stays.call()).toBe('cba');
  }
  expect(await leaves.call()).toContain("needs the user's own KEY");
});
