import { expect, test } from 'vitest';
import { NOBODY, start } from '../plugins/flowforge/harness.js';
import { connectSecond } from '../support/clients.js';
import { project, run } from '../support/process.js';
import { showApp } from './chromium.js';

const at = (seconds: number) => new Date(Date.UTC(2026, 0, 5, 9) + seconds * 1000).toISOString();

/** The sample's failed run, with the steps and times of a longer one. */
async function failedRun(message = 'The payment service timed out after 6 s', lastStep = 'charge-card') {
  const { host, standIn, sample } = await start();
  const run = standIn.workspace.runs.find(({ id }) => id === sample.failedRun);
  const step = (step_id: string, from: number, to: number, more = {}) => ({
    ...run?.steps[0],
    step_id,
    started_at: at(from),
    ended_at: at(to),
    ...more,
  });
  const error = { type: 'StepError', message };
  const steps = [
    step('validate', 0, 0.24),
    step('reserve-stock', 0.3, 2.1),
    step('check-for-fraud', 2.1, 5.5, { step_type: 'ai' }),
    step('cool-off', 5.5, 10, { step_type: 'sleep' }),
    step(lastStep, 10, 16, { status: 'failed', error, attempt: 4 }),
  ];
  Object.assign(run ?? {}, { started_at: at(0), ended_at: at(16), error, steps });
  return (context?: object) =>
    showApp(host.client, 'flowforge_get_run', { run_id: sample.failedRun }, context);
}

test("the timeline has each step's state, duration and place, and the failed step's error", async () => {
  const { view } = await (await failedRun())();
  const texts = (selector: string) => view.locator(selector).allTextContents();

  await expect.poll(() => texts('li .status')).toEqual([...Array(4).fill('completed'), 'failed']);
  expect(await texts('li .duration')).toEqual(['240 ms', '1.8 s', '3.4 s', '4.5 s', '6.0 s']);
  expect(await texts('pre')).toEqual(['StepError: The payment service timed out after 6 s']);
  expect(await view.locator('[data-status=failed] .bar').getAttribute('style')).toBe(
    'margin-left: 62.5%; width: 37.5%;',
  );
});

test("it takes the client's theme and colours, follows a change, and asks for the height that it needs", async () => {
  const { page, view } = await (await failedRun())({ theme: 'dark' });
  const background = () => view.locator('body').evaluate((body) => getComputedStyle(body).backgroundColor);
  const shoot = async (theme: string) => {
    const { SCREENSHOTS } = process.env;
    if (SCREENSHOTS)
      await page.locator('iframe').screenshot({ path: `${SCREENSHOTS}/timeline-${theme}.png` });
  };

  await view.locator('pre').waitFor();
  await expect.poll(() => view.locator('html').evaluate((root) => root.scrollHeight - innerHeight)).toBe(0);
  expect(await background()).toBe('rgb(27, 28, 31)');
  await shoot('dark');

  await page.evaluate("bridge.setHostContext({ theme: 'light' })");
  await expect.poll(background).toBe('rgb(255, 255, 255)');
  await shoot('light');

  await page.evaluate(
    "bridge.setHostContext({ styles: { variables: { '--color-background-primary': 'ivory' } } })",
  );
  await expect.poll(background).toBe('rgb(255, 255, 240)');
  expect(await page.evaluate('bridge.teardownResource({})')).toEqual({});
});

test('markup in a run stays text', async () => {
  const markup = '</script><b>bold</b> &amp; <img src="x">';
  const { view } = await (await failedRun(markup, markup))();

  expect(await view.locator('pre').textContent()).toBe(`StepError: ${markup}`);
  expect(await view.locator('.name').last().textContent()).toContain(markup);
  expect(await view.locator('b, img').count()).toBe(0);
});

test('a run that is waited for shows its open step', async () => {
  const { host, sample } = await start();
  const { view } = await showApp(host.client, 'flowforge_wait_for_run', { run_id: sample.waitingRun });

  expect(await view.locator('li:has(.bar.open) .status').textContent()).toBe('waiting');
  expect(await view.locator('.duration').textContent()).toBe('');
});

test('a call that fails shows its message', async () => {
  const { view } = await showApp((await start()).host.client, 'flowforge_get_run', { run_id: NOBODY });
  expect(await view.locator('pre').textContent()).toContain('Run not found');
});

test('the page of new --app shows its greeting', async () => {
  const cwd = project({ 'flowforge.config.json': '{ "plugins": ["./plugins/*"] }' });
  await run(['new', 'weather', '--app'], { cwd });
  const client = await connectSecond(['serve', '--config', `${cwd}/flowforge.config.json`]);
  const { view } = await showApp(client, 'weather_get_greeting', { name: '<i>World</i>' });

  await expect.poll(() => view.locator('h1').textContent()).toBe('Hello, <i>World</i>!');
});
