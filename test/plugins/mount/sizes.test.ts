import type { ServerResponse } from 'node:http';
import { expect, test } from 'vitest';
import { parseConfig } from '../../../core/config/parse.js';
import { textOf } from '../../support/clients.js';
import { startFake, text, tool } from './fake.js';
import { eventually, here, mount } from './gateway.js';

const ROWS = 2_000_000;

test('by default a list may take 64 MiB, and the answers that are arriving 256 MiB', () => {
  expect(parseConfig({ plugins: [] }).limits).toMatchObject({
    listBytes: 64 * 2 ** 20,
    downloadBytes: 256 * 2 ** 20,
  });
});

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
  const gateway = await mount({ up: { url } }, { limits: { listBytes: 4_000_000 } });

  await eventually(() => expect(gateway.log()).toContain('tools/list goes on past 4000000 bytes'));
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

test('of a huge batch only the first requests are served, and every answer is read', async () => {
  const pings = Array.from({ length: 5000 }, (_, id) => ({ jsonrpc: '2.0', id: `p${id}`, method: 'ping' }));
  let posts = 0;
  const fake = await startFake(
    {
      'tools/call': ({ _meta: { progressToken: id } }, { response }) =>
        response
          .writeHead(200, { 'content-type': 'application/json' })
          .end(JSON.stringify([...pings, { jsonrpc: '2.0', id, result: text('last') }])),
    },
    () => void posts++,
  );
  const gateway = await mount({ up: { url: fake.url } });

  expect(textOf(await gateway.call('up_work'))).toBe('last');
  await eventually(() => expect(posts).toBeGreaterThan(100));
  await gateway.call('up_work', {});
  expect(posts).toBeLessThan(250);
});

test('a child and a URL share limits.downloadBytes: the one that holds most gives way, and small answers pass', async () => {
  const MIB = 2 ** 20;
  const stalled: ServerResponse[] = [];
  const { url } = await startFake({
    'tools/call': async ({ arguments: args }, { response }) => {
      if (!args.large) return text('small');
      response.writeHead(200, { 'content-type': 'text/event-stream' });
      response.write(`data: ${' '.repeat(20 * MIB)}`, () => stalled.push(response));
      return new Promise(() => {});
    },
  });
  const gateway = await mount(
    { remote: { url }, local: { command: process.execPath, args: [here('literal.mjs')] } },
    { limits: { downloadBytes: MIB } },
  );
  const large = gateway.call('remote_work', { large: true });
  await eventually(() => expect(stalled).toHaveLength(1));

  expect(textOf(await gateway.call('remote_work'))).toBe('small');
  const answer = `"result":{"content":[],"structuredContent":{"id":1}}${' '.repeat(MIB / 2)}`;
  expect(await gateway.call('local_say', { answer })).toMatchObject({ structuredContent: { id: 1 } });
  expect(textOf(await large)).toMatch(/limits.downloadBytes.*may have run/);
});
