import { join } from 'node:path';
import type { Client } from '@modelcontextprotocol/client';
import { build } from 'rolldown';
import { expect, onTestFinished } from 'vitest';
import { browser } from '../support/chromium.js';
import { ROOT } from '../support/process.js';

export { browser };

const chat = await build({
  input: join(ROOT, 'test/apps/chat.js'),
  platform: 'browser',
  write: false,
  output: { format: 'iife', codeSplitting: false },
});

/** Calls a tool and shows its App as a client would. The test fails if the page throws or reaches for anything. */
export async function showApp(
  client: Client,
  name: string,
  args: Record<string, unknown>,
  hostContext: object = {},
) {
  const tool = (await client.listTools()).tools.find((each) => each.name === name);
  const [{ text: html }] = (await client.readResource({ uri: Object(tool?._meta).ui.resourceUri }))
    .contents as [{ uri: string; text: string }];
  const result = await client.callTool({ name, arguments: args });

  const page = await browser.newPage({
    viewport: { width: 720, height: 600 },
    offline: true,
    timezoneId: 'Asia/Tokyo',
  });
  const problems: string[] = [];
  page.on('pageerror', (error) => problems.push(error.message));
  page.on('request', (request) => problems.push(request.url()));
  page.on('console', (message) => message.type() === 'error' && problems.push(message.text()));
  onTestFinished(async () => {
    await page.close();
    expect(problems).toEqual([]);
  });
  await page.addScriptTag({ content: chat.output[0].code });
  await page.evaluate(`showApp(${JSON.stringify({ html, hostContext, args, result })})`);
  return { page, view: page.frameLocator('iframe') };
}
