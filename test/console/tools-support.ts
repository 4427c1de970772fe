// A host with the Tools page's cases, in the test's process.
import { type ConfigInput, definePlugin, type ToolDefinition } from 'flowforge-mcp';
import type { Page } from 'playwright-core';
import { startHttp } from '../support/clients.js';
import { AUTH, type OpenOptions, openConsole } from './support.js';

export async function hostWith(tools: ToolDefinition[], config: ConfigInput = {}) {
  const { url } = await startHttp({
    console: true,
    store: ':memory:',
    auth: AUTH as ConfigInput['auth'],
    rules: { 'similar-tools': 'off' },
    plugins: [definePlugin({ name: 'shop', tools })],
    ...config,
  });
  return { url, open: (path: string, options?: OpenOptions) => openConsole(url, path, options) };
}

export function press(page: Page, name: string): Promise<void> {
  return page.getByRole('button', { name, exact: true }).click();
}

/** Within the page, so it keeps what the page has loaded. */
export async function go(page: Page, path: string): Promise<void> {
  await page.evaluate(`location.hash = ${JSON.stringify(path)}`);
}

export function shown(page: Page, text: string | RegExp): Promise<void> {
  return page.getByText(text).first().waitFor();
}
