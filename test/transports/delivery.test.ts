import { describe, expect, it, onTestFinished, vi } from 'vitest';
import fixture, { FIXTURE } from '../protocol/fixture.js';
import { holder } from '../protocol/holder.js';
import { captureLog } from '../support/auth/log.js';
import {
  allOf,
  connectFirst,
  ERAS,
  type Message,
  messagesOf,
  post,
  rpc,
  serveArgs,
  session,
  startHttp,
  textOf,
} from '../support/clients.js';
import { serveHttp } from '../support/process.js';
import { tool } from '../support/test-host.js';

const MB = 1_000_000;
const large = (times: number) => ({ name: 'echo', arguments: { text: 'x', times } });
// More than the sockets of a loopback connection hold.
const HUGE = 30 * MB;
const roomy = { resultBytes: 2 * HUGE };

describe.each(ERAS)('a $era client', ({ open }) => {
  it('that takes only a stream gets one', async () => {
    const client = await open((await startHttp({ plugins: [fixture] })).url);
    const response = await client.send('tools/call', large(1), { accept: 'text/event-stream' });
    expect(response.headers.get('content-type')).toBe('text/event-stream');
    expect(await allOf(response)).toMatchObject([{ result: { content: [{ text: 'x' }] } }]);
  });

  it('gets keep-alive comments during a quiet call', async () => {
    const { hold, release } = holder();
    const client = await open((await startHttp({ plugins: [[hold]] })).url);
    vi.useFakeTimers({ toFake: ['setInterval', 'clearInterval'] });
    onTestFinished(() => void vi.useRealTimers());
    const response = await client.send('tools/call', { name: 'hold' });
    vi.advanceTimersByTime(15_000);
    release();
    expect(response.headers.get('x-accel-buffering')).toBe('no');
    expect(await response.text()).toMatch(/^: keep-alive\n\n.*released/s);
  });

  it('whose streamed call reaches limits.shutdownMs is told so', async () => {
    const host = await startHttp({ plugins: [[holder((ctx) => ctx.progress(1)).hold]] });
    const call = { name: 'hold', _meta: { progressToken: 1 } };
    const messages = allOf(await (await open(host.url)).send('tools/call', call));
    await host.close();
    expect((await messages).at(-1)).toMatchObject({
      id: 1,
      error: { message: expect.stringContaining('shut down') },
    });
  });

  it('that never reads its answer is cut off at limits.unreadMs, with a line in the log', async () => {
    const lines = captureLog();
    const limits = { ...roomy, unreadMs: 100 };
    const { url } = await startHttp({ plugins: [fixture], limits, log: { level: 'warn' } });
    const response = await (await open(url)).send('tools/call', large(HUGE), { accept: 'application/json' });
    const line = await vi.waitUntil(() => lines.find(({ msg }) => msg.includes('limits.unreadMs')), 10_000);
    expect(line).toMatchObject({ level: 40, address: '127.0.0.1' });
    await expect(response.text()).rejects.toThrow('terminated');
  });
});

it('SIGTERM waits for a large answer that is read late', async () => {
  const limits = { ...roomy, shutdownMs: 50_000 };
  const host = await serveHttp(serveArgs({ plugins: [FIXTURE], limits }).slice(1));
  const client = await session(host.url);
  const [notices, response] = [
    await fetch(host.url, { headers: client.headers }),
    await client.send('tools/call', large(HUGE)),
  ];
  host.child.kill('SIGTERM');
  // Streams are ended last of all.
  await notices.text();
  const chunks = [];
  for await (const chunk of response.body ?? []) chunks.push(chunk);
  expect(textOf(JSON.parse(Buffer.concat(chunks).toString()).result)).toHaveLength(HUGE);
  expect(await host.exited).toBe(0);
});

it('four large results that finish together all arrive on HTTP+SSE', async () => {
  const { url } = await startHttp({ plugins: [fixture], http: { sse: true } });
  const client = await connectFirst(new URL('/sse', url).href);
  const results = await Promise.all([1, 2, 3, 4].map(() => client.callTool(large(5 * MB))));
  expect(results.map((result) => textOf(result).length / MB)).toEqual([5, 5, 5, 5]);
});

it('a batch runs no faster than its answers are read, so that all fit', async () => {
  const limits = { bufferBytes: MB, unreadBytes: 20 * MB };
  const { url } = await startHttp({ plugins: [[tool('bulk', { run: () => 'x'.repeat(MB / 2) })]], limits });
  const { headers } = await session(url, {}, '2025-03-26');
  const batch = Array.from({ length: 100 }, (_, id) => rpc('tools/call', { name: 'bulk' }, id));
  const sizes: number[] = [];
  for await (const { result } of messagesOf(await post(url, batch, headers)))
    sizes.push(result && textOf(result).length);
  expect(sizes).toEqual(batch.map(() => MB / 2));
});

it('at limits.unreadBytes, an answer that nobody reads makes way', async () => {
  const limits = { ...roomy, unreadBytes: HUGE };
  const client = await session((await startHttp({ plugins: [fixture], limits })).url);
  const unread = await client.send('tools/call', large(HUGE));
  const outcomes: Message[] = [];
  const isServed = async () => {
    outcomes.push((await (await client.send('tools/call', large(HUGE / 2))).json()) as Message);
    return outcomes.at(-1)?.result !== undefined;
  };
  await vi.waitUntil(isServed, { timeout: 20_000, interval: 200 });
  for (const { error } of outcomes.slice(0, -1)) expect(error.message).toContain('limits.unreadBytes');
  await expect(unread.text()).rejects.toThrow('terminated');
});
