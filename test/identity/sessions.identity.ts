// Browser sessions in Chromium, and what a host without `oidc` loads.
import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { chromium } from 'playwright-core';
import { expect, onTestFinished, test } from 'vitest';
import { KEY, KEYS, startProvider, startSite } from '../plugins/sign-in/site.js';
import { project, serveHttp } from '../support/process.js';
import { Browser } from '../support/sign-in/browser.js';

test('on a phone without script, a person pastes a key, signs out, and signs in at the provider', async () => {
  const provider = await startProvider();
  const site = await startSite({ auth: [provider.auth, KEYS] });
  const onPath = (process.env.PATH ?? '').split(delimiter).map((folder) => join(folder, 'chromium'));
  const browser = await chromium.launch({ executablePath: process.env.CHROMIUM ?? onPath.find(existsSync) });
  onTestFinished(() => browser.close());
  const page = await browser.newPage({ viewport: { width: 320, height: 600 }, javaScriptEnabled: false });
  const problems: string[] = [];
  page.on(
    'console',
    (message) => /Content.Security.Policy/i.test(message.text()) && problems.push(message.text()),
  );
  const press = (name: string) => page.getByRole('button', { name }).click();

  await page.goto(`${site.notes}?paste`.replace('127.0.0.1', 'localhost'));
  expect(await page.evaluate('[document.documentElement.scrollWidth, document.styleSheets.length]')).toEqual([
    320, 1,
  ]);
  await page.getByLabel('API key or token').fill(KEY);
  await press('Sign in');
  expect(await page.getByRole('banner').innerText()).toContain('Signed in as report');
  await page.getByRole('link', { name: 'Sign out' }).click();
  await press('Sign out');
  await page.getByRole('link', { name: 'Sign in' }).click();
  await page.getByRole('link', { name: 'Sign in at' }).click();
  await page.getByLabel('User').fill('clerk');
  await press('Log in');
  await page.goto(site.notes);
  expect(await page.getByRole('banner').innerText()).toContain('Signed in as clerk@example.com');
  await press('Save');
  expect(await page.locator('body').innerText()).toContain('Saved');
  expect(problems).toEqual([]);
});

test('without oidc, signing in loads neither openid-client nor oidc-provider', async () => {
  const cwd = project({
    'config.json': JSON.stringify({ auth: KEYS, store: ':memory:', plugins: ['./pages.ts'] }),
    'pages.ts': `import { definePlugin, Route } from 'flowforge-mcp';
      @Route({ method: 'GET', path: '/empty' }) class Empty { run() { return new Response(); } }
      export default definePlugin({ name: 'pages', routes: [Empty], dependsOn: ['flowforge-mcp/sign-in'] });`,
    'register.mjs': `import { register } from 'node:module'; register('./hooks.mjs', import.meta.url);`,
    'hooks.mjs': `import { writeSync } from 'node:fs';
      export const load = (url, context, next) => (writeSync(2, 'loaded ' + url + '\\n'), next(url, context));`,
  });
  const host = await serveHttp(['--config', 'config.json'], {
    cwd,
    env: { NODE_OPTIONS: '--import ./register.mjs' },
  });
  const browser = new Browser();
  const page = await browser.submit(await browser.open(new URL('/sign-in', host.url)), { key: KEY });
  expect(page.text).toContain('Signed in as report');
  for (const path of ['/oauth/callback?state=x', '/.well-known/oauth-authorization-server'])
    expect((await browser.open(new URL(path, host.url))).status).toBe(404);
  expect(host.stderr).toContain('plugins/sign-in/index.js');
  expect(host.stderr.match(/^loaded .*node_modules\/(openid-client|oidc-provider)\/.*/gm)).toBeNull();
});
