import { once } from 'node:events';
import type { Context } from 'flowforge-mcp';
import { describe, expect, test } from 'vitest';
import { connectFirst, connectSecond, post, rpc, session, startHttp, textOf } from '../../support/clients.js';
import { tool } from '../../support/test-host.js';
import { holder } from '../holder.js';

describe.each([
  ['2025', connectFirst],
  ['2026', connectSecond],
])('a %s call that began on the lane', (era, connect) => {
  async function waiting(before: (ctx: Context) => void) {
    const events: string[] = [];
    const wait = tool('wait', {
      async run(_, ctx) {
        events.push('began');
        before(ctx);
        await once(ctx.signal, 'abort');
        events.push('aborted');
      },
    });
    const host = await startHttp({ preset: 'essential', plugins: [[wait]] });
    const client = await connect(host.url);
    // The lane takes a 2026 client only once the SDK has accepted a request of its.
    await client.listTools();
    const call = (options: object) =>
      era === '2025'
        ? client.callTool({ name: 'wait' }, undefined as never, options as never)
        : client.callTool({ name: 'wait' }, options as never);
    return { host, events, call };
  }

  test.each([
    ['while it is there', () => {}],
    ['after the SDK has taken it over', (ctx: Context) => ctx.progress(1)],
  ])('is cancelled %s, and ran once', async (_, before) => {
    const { events, call } = await waiting(before);
    const cancel = new AbortController();
    const answer = call({ signal: cancel.signal, onprogress() {} }).catch(() => 'cancelled');
    await expect.poll(() => events).toEqual(['began']);
    cancel.abort();

    expect(await answer).toBe('cancelled');
    await expect.poll(() => events).toEqual(['began', 'aborted']);
  });

  test('is told when a shutdown cuts it off', async () => {
    const { host, events, call } = await waiting(() => {});
    const answer = call({}).catch(({ message }) => message);
    await expect.poll(() => events).toEqual(['began']);
    await host.close();

    expect(await answer).toContain('It may have partly run');
    expect(events).toEqual(['began', 'aborted']);
  });
});

test('in a session, a request that is only named like a cancel leaves a running call alone', async () => {
  const { hold, signals, release } = holder();
  const { url } = await startHttp({ plugins: [[hold]] });
  const { headers, ask } = await session(url);
  const answer = ask('tools/call', { name: 'hold' });
  await expect.poll(() => signals).toHaveLength(1);
  await (await post(url, rpc('notifications/cancelled', { requestId: 1 }, 2), headers)).text();
  release();

  expect(textOf((await answer).result)).toBe('released');
});
