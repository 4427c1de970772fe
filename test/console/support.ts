// A real host with the console, and pages of it in Chromium that are signed in.
import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import type { AxeResults } from 'axe-core';
import type { Browser, BrowserContextOptions, Page } from 'playwright-core';
import { expect, onTestFinished } from 'vitest';
import { modern } from '../support/clients.js';
import { launchChromium } from '../support/launch-chromium.js';
import { project, run, serveHttp } from '../support/process.js';
import { ADMIN_KEY, AUTH, tokenFor } from './users.js';

const AXE = readFileSync(createRequire(import.meta.url).resolve('axe-core/axe.min.js'), 'utf8');
const DESKTOP = { width: 1360, height: 900 };
const PHONE = { width: 375, height: 740 };

export * from './users.js';

let browser: Promise<Browser> | undefined;

export async function closeBrowser(): Promise<void> {
  const open = browser;
  browser = undefined;
  await (await open)?.close();
}

/** A blank page. The test fails if it throws, breaks the CSP or asks anything of another origin. */
export async function newPage(
  origins: readonly string[],
  options: BrowserContextOptions = {},
): Promise<Page> {
  browser ??= launchChromium();
  const context = await (await browser).newContext({
    viewport: DESKTOP,
    timezoneId: 'UTC',
    reducedMotion: 'reduce',
    ...options,
  });
  context.setDefaultTimeout(20_000);
  const problems: string[] = [];
  await context.route(
    (url) => !origins.includes(url.origin),
    (route) => {
      problems.push(`A request to ${route.request().url()}`);
      return route.abort();
    },
  );
  context.on('weberror', (error) => problems.push(error.error().stack ?? error.error().message));
  context.on('console', (message) => {
    // Chromium logs a violation of the CSP as an error, and also each refusal that a page goes on to handle.
    if (message.type() === 'error' && !message.text().startsWith('Failed to load resource'))
      problems.push(message.text());
  });
  onTestFinished(async () => {
    await context.close();
    expect(problems).toEqual([]);
  });
  return context.newPage();
}

export interface OpenOptions {
  /** Signs in with a token that has these. */
  readonly scopes?: readonly string[];
  /** Signs in with this key or token. Default: `ADMIN_KEY`. */
  readonly key?: string;
  readonly phone?: boolean;
}

/** Opens a page, such as `/calls?tool=x`, of the host whose endpoint is `url`. */
export async function openConsole(url: string, path = '/', options: OpenOptions = {}): Promise<Page> {
  const { scopes, key = scopes ? await tokenFor(scopes) : ADMIN_KEY, phone } = options;
  const { origin } = new URL(url);
  const page = await newPage([origin], phone ? { viewport: PHONE } : {});
  // Only once, so that signing out lasts.
  await page.addInitScript(`if (!sessionStorage.hasSignedIn) {
    sessionStorage.hasSignedIn = true;
    sessionStorage.setItem('flowforge:/console', ${JSON.stringify(key)});
  }`);
  await page.goto(`${origin}/console#${path}`);
  await page.getByRole('heading', { level: 1 }).waitFor();
  return page;
}

/** A process from dist/ with the console, `AUTH` and a store of its own. `files` go beside its config. */
export async function startConsole(config: object = {}, files: Record<string, string> = {}) {
  const settings = { console: true, auth: AUTH, store: './state.db', plugins: [], ...config };
  const folder = project({ 'config.json': JSON.stringify(settings), ...files });
  const file = join(folder, 'config.json');
  const host = await serveHttp(['--config', file], { cwd: folder });
  const bearer = (key: string) => ({ authorization: `Bearer ${key}` });
  return Object.assign(host, {
    folder,
    file,
    open: (path?: string, options?: OpenOptions) => openConsole(host.url, path, options),
    /** The JSON-RPC response to a call. */
    call: (name: string, args: object = {}, key = ADMIN_KEY) =>
      modern(host.url).ask('tools/call', { name, arguments: args }, bearer(key)),
    /** A GET below /console/api. */
    api: (path: string, key = ADMIN_KEY) =>
      fetch(new URL(`/console/api/${path}`, host.url), { headers: bearer(key) }),
    cli: (...args: string[]) => run([...args, '--config', file], { cwd: folder }),
  });
}

async function inEachTheme(page: Page, work: (theme: string) => Promise<unknown>): Promise<void> {
  for (const colorScheme of ['dark', 'light'] as const) {
    await page.emulateMedia({ colorScheme });
    await page.locator(`html[data-theme=${colorScheme}]`).waitFor({ state: 'attached' });
    await work(colorScheme);
  }
}

async function onPhone(page: Page, work: () => Promise<unknown>): Promise<void> {
  const before = page.viewportSize() ?? DESKTOP;
  await page.setViewportSize(PHONE);
  await work();
  await page.setViewportSize(before);
}

/** Runs axe on the page as it is, in both themes. */
export async function expectAccessible(page: Page): Promise<void> {
  if (!(await page.evaluate('"axe" in window'))) await page.evaluate(AXE);
  await inEachTheme(page, async (theme) => {
    // Only colours differ between the themes.
    const runOnly = theme === 'dark' ? ['color-contrast', 'link-in-text-block'] : undefined;
    const options = JSON.stringify({ resultTypes: ['violations'], preload: false, runOnly });
    const violations = await page.evaluate<AxeResults['violations']>(
      `axe.run(${options}).then(({ violations }) => violations)`,
    );
    const found = violations.flatMap(({ id, nodes }) =>
      nodes.map(({ html, failureSummary }) => `${id}: ${html}\n${failureSummary}`),
    );
    expect(found, `In the ${theme} theme`).toEqual([]);
  });
}

/** At 375 px, neither the page nor an open dialog scrolls sideways, and no card cuts its content off. */
export async function expectFitsPhone(page: Page): Promise<void> {
  const tooWide = `[...document.querySelectorAll('html, dialog[open], .card')]
    .filter((box) => box.scrollWidth > box.clientWidth)
    .map((box) => box.scrollWidth + ' px: ' + box.outerHTML.slice(0, 200))`;
  await onPhone(page, () => expect.poll(() => page.evaluate(tooWide), { timeout: 5000 }).toEqual([]));
}

/** With SHOTS set to a folder, writes NAME-light.png, NAME-dark.png and NAME-phone.png there. */
export async function screenshots(page: Page, name: string): Promise<void> {
  const folder = process.env.SHOTS;
  if (!folder) return;
  const fullPage = (await page.locator('dialog[open]').count()) === 0;
  const take = async (look: string) => {
    await page.evaluate('new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))');
    await page.screenshot({ path: join(folder, `${name}-${look}.png`), fullPage });
  };
  await inEachTheme(page, take);
  await onPhone(page, () => take('phone'));
}
