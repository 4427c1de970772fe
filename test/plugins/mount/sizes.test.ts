import { expect, test } from 'vitest';
import { textOf } from '../../support/clients.js';
import { startFake, tool } from './fake.js';
import { eventually, here, mount } from './gateway.js';

const ROWS = 2_000_000;

test('an answer of millions of objects is refused before it is parsed', async () => {
  const { url } = await startFake({ 'tools/call': () => ({ content: Array(ROWS).fill({}) }) });
  const gateway = await mount(
    { remote: { url }, local: { command: process.execPath, args: [here('literal.mjs')] } },
    { limits: { messageBytes: 8_000_000 } },
  );
  const answer = `"result":{"content":[${'{},'.repeat(ROWS)}{}]}`;

  expect(textOf(await gateway.call('remote_work'))).toMatch(/more than \d+ bytes/);
  expect(textOf(await gateway.call('local_say', { answer }))).toMatch(/more than \d+ bytes/);
});

test('a list of large pages that never ends is refused', async () => {
  const description = '{'.repeat(1_000_000);
  const { url } = await startFake({
    'tools/list': ({ cursor = '' }) => ({ tools: [tool('big', { description })], nextCursor: `${cursor}x` }),
  });
  const gateway = await mount({ up: { url } });

  await eventually(() => expect(gateway.log()).toContain('tools/list goes on past 67108864 bytes'));
});

test('limits.listBytes bounds the pages of a list together', async () => {
  const { url } = await startFake({
    'tools/list': ({ cursor }) =>
      cursor ? { tools: [tool('second')] } : { tools: [tool('first')], nextCursor: 'more' },
  });
  const tight = await mount({ up: { url } }, { limits: { listBytes: 100 } });
  const roomy = await mount({ up: { url } }, { limits: { listBytes: 10_000 } });

  await eventually(() => expect(tight.log()).toContain('goes on past 100 bytes (limits.listBytes)'));
  expect(await roomy.names()).toEqual(['up_first', 'up_second']);
});
