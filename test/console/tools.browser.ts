import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { definePlugin, jsonSchema, reply, z } from 'flowforge-mcp';
import type { Page } from 'playwright-core';
import { expect, it, vi } from 'vitest';
import { project } from '../support/process.js';
import { source, tool } from '../support/test-host.js';
import { AUTH, expectAccessible, expectFitsPhone, screenshots, startConsole } from './support.js';
import { go, hostWith, press, shown } from './tools-support.js';

const { resolve } = createRequire(import.meta.url);
const server = (name: string, ...args: string[]) => ({
  command: process.execPath,
  args: [resolve(`@modelcontextprotocol/server-${name}/dist/index.js`), ...args],
});
const READS = { annotations: { readOnlyHint: true } };

const names = (page: Page) => page.getByRole('table', { name: 'Tools' }).getByRole('link').allTextContents();
const focused = (page: Page) => page.locator(':focus').textContent();
const field = (page: Page, name: string) => page.getByLabel(name, { exact: true });

async function check(page: Page, name: string) {
  await expectAccessible(page);
  await expectFitsPhone(page);
  await screenshots(page, name);
}

it('finds, reads, tries and disables the tools of mounted servers', async () => {
  const folder = project({ 'notes.txt': 'Buy milk.' });
  const [keys, tokens] = AUTH;
  const ci = { name: 'ci', secret: 'the-secret-of-the-key-for-ci', scopes: ['files'] };
  const host = await startConsole({
    auth: [{ ...keys, keys: [...keys.keys, ci] }, tokens],
    mcpServers: {
      files: { ...server('filesystem', folder), scopes: ['files'] },
      everything: { ...server('everything', 'stdio'), scopes: ['demo'] },
    },
    profiles: { reading: { tools: { include: ['files_read_*'] } } },
    tools: { confirmDestructive: true },
  });
  await host.call('everything_echo', { message: 'Hello' });
  await host.call('files_read_text_file', { path: join(folder, 'notes.txt') });
  await host.call('files_read_text_file', { path: join(folder, 'missing.txt') });
  await expect.poll(async () => (await host.api('tools')).text()).toContain('"calls":2');
  const page = await host.open('/tools?sort=use');
  await expect
    .poll(async () => (await names(page)).slice(0, 2))
    .toEqual(['files_read_text_file', 'everything_echo']);
  await screenshots(page, 'tools');

  await field(page, 'Source').selectOption('files');
  await field(page, 'State').selectOption('Unused');
  await page.keyboard.press('/');
  await page.keyboard.type('read_media');
  await page.reload();
  await expect.poll(() => names(page)).toEqual(['files_read_media_file']);
  await shown(page, /^1 of \d+ tools · \d+ tokens · 0 calls$/);
  await press(page, 'Clear filters');

  await field(page, 'View as key').selectOption('ci');
  await shown(page, /It gets a list of 14 tools\. Its lists and instructions cost about [\d,]+ tokens/);
  expect(await names(page)).toEqual(Array(14).fill(expect.stringMatching(/^files_/)));
  await field(page, 'View as profile').selectOption('reading');
  await expect.poll(() => names(page)).toEqual(Array(4).fill(expect.stringMatching(/^files_read_/)));
  await check(page, 'tools-view-as');

  // The key that is viewed as could not make this call.
  await go(page, '/tools?key=ci&tool=everything_get-sum');
  await shown(page, 'It neither sees this tool nor may call it.');
  await field(page, 'a').fill('0');
  await press(page, 'Run');
  await expect.poll(() => field(page, 'b').getAttribute('aria-invalid')).toBe('true');
  await check(page, 'tools-refused');
  await field(page, 'b').fill('2.5');
  await page.keyboard.press('Enter');
  await shown(page, 'The sum of 0 and 2.5 is 2.5.');
  await page.getByRole('link', { name: 'Open this call' }).click();
  await expect.poll(() => page.getByRole('dialog').textContent()).toMatch(/everything_get-sum.*admin/);
  await page.keyboard.press('Escape');
  await expect.poll(() => focused(page)).toBe('Calls');

  await go(page, '/tools?tool=files_read_text_file');
  await page.getByRole('link', { name: '50% failed' }).click();
  await expect
    .poll(() => page.getByRole('row', { name: /files_read_text_file|everything_/ }).count())
    .toBe(1);

  await go(page, '/tools?tool=everything_get-tiny-image');
  await press(page, 'Run');
  await expect.poll(() => page.evaluate('document.querySelector("img")?.naturalWidth')).toBeGreaterThan(0);

  await go(page, '/tools?tool=everything_trigger-elicitation-request');
  await press(page, 'Run');
  await field(page, 'name').fill('Example');
  await screenshots(page, 'tools-elicitation');
  await press(page, 'Send');
  await shown(page, 'Name: Example');

  await go(page, '/tools?tool=files_edit_file');
  await shown(page, 'This tool may change or delete data.');
  await field(page, 'path').fill(join(folder, 'notes.txt'));
  await press(page, 'Add item');
  await field(page, 'oldText').fill('milk');
  await field(page, 'newText').fill('milk and milk');
  await page.keyboard.press('Control+Enter');
  await page.getByRole('dialog').getByText('Run files_edit_file?').waitFor();
  await screenshots(page, 'tools-confirm');
  await press(page, 'Confirm');
  await shown(page, 'Succeeded');
  expect(readFileSync(join(folder, 'notes.txt'), 'utf8')).toBe('Buy milk and milk.');
  await screenshots(page, 'tools-detail');

  await press(page, 'Disable');
  await shown(page, 'Disabled: no client gets this tool');
  expect(await host.call('files_edit_file')).toHaveProperty('error');
  await press(page, 'Enable');
  await page.getByRole('button', { name: 'Disable' }).waitFor();

  await host.cli('disable', 'files_list_*');
  await expect.poll(async () => (await host.api('tools')).text()).toContain('"state":"disabled"');
  await go(page, '/tools?tool=files_list_directory');
  await page.getByRole('link', { name: 'See what it covers' }).click();
  await shown(page, 'Covers 3 tools');
  expect(await names(page)).toEqual(Array(3).fill(expect.stringMatching(/^files_list_/)));
  await screenshots(page, 'tools-glob');
  await press(page, 'Enable all');
  await shown(page, 'No tool matches');
});

it('keeps few of 10,000 rows in the page, and reaches them all by search, keyboard and scrolling', async () => {
  const tools = Array.from({ length: 10_000 }, (_, index) => tool(`get_${String(index).padStart(4, '0')}`));
  const page = await (await hostWith(tools, { preset: 'essential' })).open('/tools');
  await shown(page, /^10,000 tools/);
  expect(await page.getByRole('table').getAttribute('aria-rowcount')).toBe('10001');
  expect((await names(page)).length).toBeLessThan(60);

  await page.evaluate('scrollTo(0, document.body.scrollHeight / 2)');
  await expect.poll(() => names(page)).toContain('get_5000');
  await page.keyboard.press('/');
  for (const key of ['ArrowDown', 'End', 'PageUp', 'Shift+Tab', 'ArrowUp']) await page.keyboard.press(key);
  await expect.poll(() => focused(page)).toBe('get_9987');
  await page.keyboard.press('Enter');
  await page.getByRole('heading', { name: 'get_9987' }).waitFor();
  await page.goBack();
  await expect.poll(() => focused(page)).toBe('get_9987');
  await expectAccessible(page);

  await page.keyboard.press('/');
  await page.keyboard.type('#');
  await shown(page, 'No tool matches');
  await page.keyboard.press('Backspace');
  await page.keyboard.type('get 7312');
  await expect.poll(() => names(page)).toEqual(['get_7312']);
});

it('sends just what the form has been given', async () => {
  const text = { type: 'string' };
  const shape = (kind: string, size: string) => ({
    type: 'object',
    properties: { kind: { const: kind }, [size]: { type: 'number' } },
    required: ['kind', size],
  });
  const input = jsonSchema({
    type: 'object',
    properties: {
      title: { ...text, description: 'What the order is called.' },
      body: text,
      count: { type: 'integer', minimum: 0, default: 5 },
      urgent: { type: 'boolean', default: true },
      level: { enum: [1, 2, 'top'] },
      api_key: text,
      due: { type: ['string', 'null'], format: 'date' },
      box: { oneOf: [shape('round', 'radius'), shape('square', 'side')] },
      tree: { $ref: '#/$defs/node' },
      extra: { type: 'object', additionalProperties: true },
      untouched: text,
    },
    required: ['title'],
    $defs: { node: { type: 'object', properties: { label: text, child: { $ref: '#/$defs/node' } } } },
  });
  const host = await hostWith([tool('order', { ...READS, input, run: () => 'Ordered.' })], {
    rules: { 'param-description': 'off', 'enum-values': 'off' },
  });
  const page = await host.open('/tools?tool=order');
  const action = (name: string, of: string) =>
    page
      .locator('.tools-field', { has: page.getByText(of, { exact: true }) })
      .last()
      .getByRole('button', { name })
      .click();
  const run = async () => {
    const [request] = await Promise.all([page.waitForRequest('**/api/try'), press(page, 'Run')]);
    return request.postDataJSON().arguments;
  };

  await action('Empty', 'title');
  expect(await run()).toBe('{"title":""}');
  await shown(page, 'Ordered.');
  await field(page, 'body').fill('one\ntwo');
  await field(page, 'count').fill('1,5');
  await press(page, 'Run');
  await shown(page, 'count: Enter a number');
  await field(page, 'count').fill('0');
  await field(page, 'urgent').check();
  await field(page, 'urgent').uncheck();
  await field(page, 'level').selectOption('2');
  await field(page, 'api_key').fill('hunter2');
  expect(await field(page, 'api_key').getAttribute('type')).toBe('password');
  await action('Null', 'due');
  await field(page, 'Alternative').selectOption('kind: square');
  await field(page, 'side').fill('3');
  await action('Fill in', 'child');
  await field(page, 'label').last().fill('leaf');
  await field(page, 'extra').fill('{ "a": [1] }');
  const sent = await run();
  expect(JSON.parse(sent)).toEqual({
    title: '',
    body: 'one\ntwo',
    count: 0,
    urgent: false,
    level: 2,
    api_key: 'hunter2',
    due: null,
    box: { kind: 'square', side: 3 },
    tree: { child: { label: 'leaf' } },
    extra: { a: [1] },
  });
  await shown(page, 'Ordered.');
  await check(page, 'tools-form');

  await press(page, 'JSON');
  expect(await run()).toBe(sent);
  await field(page, 'Arguments as JSON').fill('{"title": "x", "stray": 1}');
  await press(page, 'Form');
  await shown(page, 'The form has no field for some of this');
  await field(page, 'Arguments as JSON').fill('{"title": "x", "count": 9007199254740993}');
  await press(page, 'Form');
  expect(await field(page, 'count').inputValue()).toBe('9007199254740993');
  expect(await run()).toBe('{"title":"x","count":9007199254740993}');
  await shown(page, 'too long to be exact');
});

it('puts questions, shows denials and approvals, and ends a call that is left', async () => {
  const signals: AbortSignal[] = [];
  const connect = tool('connect', {
    ...READS,
    async run(_args, ctx) {
      ctx.waitForAnswers();
      signals.push(ctx.call.signal);
      const form = await ctx.elicit('Which team?', z.object({ team: z.enum(['red', 'blue']) }));
      return `${form?.team} ${await ctx.elicitUrl('Sign in there.', new URL('/health', host.url).href)}`;
    },
  });
  const refund = vi.fn();
  const host = await hostWith([connect, tool('refund', { run: refund }), tool('audit', READS)], {
    policies: [
      { name: 'refunds', tools: ['refund'], action: 'approve', by: 'lead' },
      { name: 'closed', tools: ['audit'], action: 'deny' },
    ],
  });
  const page = await host.open('/tools?tool=connect', { scopes: ['console:read'] });
  const aborted = () => signals.map((signal) => signal.aborted);
  await press(page, 'Run');
  await field(page, 'team').selectOption('blue');
  await check(page, 'tools-question');
  await press(page, 'Send');
  const [popup] = await Promise.all([
    page.context().waitForEvent('page'),
    page.getByRole('link', { name: 'Open link' }).click(),
  ]);
  await popup.close();
  await shown(page, 'blue true');

  await press(page, 'Run');
  await shown(page, 'Which team?');
  await page.keyboard.press('Escape');
  await shown(page, 'Cancelled');
  expect(await focused(page)).toBe('Run');
  await expect.poll(aborted).toEqual([true, true]);
  await press(page, 'Run');
  await shown(page, 'Which team?');
  await go(page, '/tools?tool=audit');
  await expect.poll(aborted).toEqual([true, true, true]);

  await press(page, 'Run');
  await page.getByRole('alert').getByText('Denied').waitFor();
  await go(page, '/tools?tool=refund');
  await shown(page, 'trying it needs the scope console:admin');
  expect(await page.getByRole('button', { name: /^(Run|Disable)$/, disabled: false }).count()).toBe(0);

  const admin = await host.open('/tools?tool=refund');
  await press(admin, 'Run');
  await shown(admin, 'Waiting for approval');
  await screenshots(admin, 'tools-approval');
  expect(refund).not.toHaveBeenCalled();
});

it('keeps hostile descriptions, schemas and results as text', async () => {
  const MARKUP = '<img src="/x" onerror="throw 1"><script>throw 2</script>';
  const fields = Object.fromEntries(Array.from({ length: 200 }, (_, index) => [`f${index}`, { $ref: '#' }]));
  const endless = jsonSchema({
    type: 'object',
    properties: { word: { type: 'string', pattern: '^(a+)+$', description: MARKUP }, ...fields },
    required: ['word', ...Object.keys(fields)],
  });
  const content = [
    { type: 'text', text: `${MARKUP}\u202ea${'\u0301'.repeat(7)}${'long'.repeat(50_000)}` },
    { type: 'image', mimeType: 'image/svg+xml', data: btoa('<svg onload="throw 3"/>') },
    { type: 'resource_link', name: 'this', uri: 'javascript:throw 4' },
  ];
  const { plugin } = source('odd', {
    tools: [
      tool('hidden', { description: `Reads a file.\u200b\u{e0041} ${MARKUP} ${'wide'.repeat(200)}` }),
      tool('endless', { ...READS, input: endless }),
    ],
  });
  const loud = tool('loud', { ...READS, run: () => reply.raw({ content }) });
  const host = await hostWith([], { plugins: [plugin, definePlugin({ name: 'shop', tools: [loud] })] });
  const page = await host.open('/tools?state=withheld');
  await page.getByRole('link', { name: 'hidden' }).click();
  await shown(page, 'Withheld: no client gets this tool');
  await shown(page, 'U+200B');
  await shown(page, /^Fix: /);
  await check(page, 'tools-withheld');

  await go(page, '/tools?tool=endless');
  await field(page, 'word').fill(`${'a'.repeat(60)}!`);
  await shown(page, /^Show more fields/);
  expect(await page.locator('.tools-field').count()).toBe(30);

  await go(page, '/tools?tool=loud');
  await press(page, 'Run');
  await shown(page, `${MARKUP}U+202Ea${'\u0301'.repeat(6)}U+0301`);
  await shown(page, 'its end is left out');
  await expectFitsPhone(page);
  expect(await page.locator('main :is(img, script, a:not([href^="#"]))').count()).toBe(0);

  await go(page, '/tools?tool=gone');
  await shown(page, 'There is no tool "gone"');
});
