import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { expect, onTestFinished, test } from 'vitest';
import { ROOT } from '../support/process.js';
import { newPage } from './support.js';

test('the demo gives a link to a console with traffic, a change and an approval, and leaves nothing behind', async () => {
  const script = ['--import', './dist/core/register.js', 'test/support/demo/index.ts'];
  const demo = spawn(process.execPath, [...script, '--port', '0', '--no-open'], { cwd: ROOT });
  onTestFinished(() => void demo.kill());
  let printed = '';
  demo.stdout.on('data', (text) => (printed += text));
  await expect.poll(() => printed, { timeout: 40_000 }).toMatch(/#token=\S+\n/);
  const [link = ''] = /http\S+#token=\S+/.exec(printed) ?? [];
  const [, config = ''] = /--config (\S+)/.exec(printed) ?? [];

  const page = await newPage([new URL(link).origin]);
  await page.goto(link);
  await page.getByRole('link', { name: 'support-bot' }).waitFor();
  await page.getByRole('link', { name: /^Changes/ }).click();
  await page.getByRole('heading', { name: 'memory_open_nodes' }).waitFor();
  await page.getByRole('link', { name: /^Calls/ }).click();
  await page.getByRole('row', { name: /run_code.*OK/ }).waitFor();
  await page.getByRole('link', { name: /^Approvals/ }).click();
  await page.getByRole('button', { name: 'Approve' }).click();
  await page.getByText('The call can run once.').waitFor();

  demo.kill('SIGINT');
  expect(await once(demo, 'exit')).toEqual([0, null]);
  expect(existsSync(config)).toBe(false);
});
