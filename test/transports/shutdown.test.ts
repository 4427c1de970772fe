import { expect, it, vi } from 'vitest';
import { FIXTURE } from '../protocol/fixture.js';
import { holder } from '../protocol/holder.js';
import { allOf, ERAS, modern, serveArgs, session, startHttp, textOf } from '../support/clients.js';
import { serveHttp } from '../support/process.js';

it('on SIGTERM, running calls finish, open streams end, and the process exits', async () => {
  // A stream that held up the shutdown would outlast the test.
  const host = await serveHttp(serveArgs({ plugins: [FIXTURE], limits: { shutdownMs: 600_000 } }).slice(1));
  const [old, recent] = [await session(host.url), modern(host.url)];
  const streams = [
    await fetch(host.url, { headers: old.headers }),
    await recent.send('subscriptions/listen', { notifications: { toolsListChanged: true } }),
  ].map(allOf);
  const calls = [old, recent].map(({ ask }) =>
    ask('tools/call', { name: 'echo', arguments: { text: 'done', wait: 1200 } }),
  );
  await host.logged(/waiting.*waiting/s);
  host.child.kill('SIGTERM');
  expect((await Promise.all(calls)).map(({ result }) => textOf(result))).toEqual(['done', 'done']);
  await Promise.all(streams);
  expect(await host.exited).toBe(0);
});

it.each(ERAS)('a quiet $era call that is cut off is told so', async ({ open }) => {
  const { hold, signals } = holder(() => {});
  const host = await startHttp({ plugins: [[hold]], limits: { shutdownMs: 100, callMs: 600_000 } });
  const answer = (await open(host.url)).ask('tools/call', { name: 'hold' });
  await vi.waitFor(() => expect(signals).toHaveLength(1), { timeout: 10_000 });
  await host.close();
  expect((await answer).error.message).toContain('shut down');
});

it.each(ERAS)('a $era call that outlasts limits.shutdownMs is aborted', async ({ open }) => {
  const { hold, signals } = holder((ctx) => ctx.progress(1));
  const host = await startHttp({ plugins: [[hold]], limits: { shutdownMs: 100, callMs: 600_000 } });
  await (await open(host.url)).send('tools/call', { name: 'hold', _meta: { progressToken: 1 } });
  await host.close();
  expect(signals[0]?.aborted).toBe(true);
});
