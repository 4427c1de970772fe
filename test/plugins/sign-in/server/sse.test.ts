import { expect, test } from 'vitest';
import type { Message } from '../../../support/clients.js';
import { later, start } from './support.js';

test('a session on /sse follows the newest token that is posted to it, and otherwise asks for a prompt reconnect', async () => {
  const { host } = await start({}, { http: { sse: true } });
  const headersOf = ({ access_token }: Message) => ({
    authorization: `Bearer ${access_token}`,
    'content-type': 'application/json',
  });
  const first = await host.signIn();
  async function open() {
    const { body } = await fetch(`${host.origin}/sse`, { headers: headersOf(first) });
    const reader = (body as ReadableStream).pipeThrough(new TextDecoderStream()).getReader();
    const next = async () => (await reader.read()).value;
    const url = host.origin + /data: (.*)/.exec((await next()) ?? '')?.[1];
    const ping = JSON.stringify({ jsonrpc: '2.0', id: 1, method: 'ping' });
    const post = async (tokens: Message) =>
      (await fetch(url, { method: 'POST', headers: headersOf(tokens), body: ping })).status;
    return { next, post };
  }
  const [refreshed, stale] = [await open(), await open()];
  later(9 * 60_000);
  const second = await host.refresh(first);
  expect([await refreshed.post(second), await refreshed.next()]).toEqual([
    202,
    expect.stringContaining('result'),
  ]);

  later(2 * 60_000);
  expect([await stale.next(), await stale.next()]).toEqual(['retry: 100\n\n', undefined]);
  expect([await stale.post(second), await refreshed.post(second)]).toEqual([404, 202]);
  expect(await refreshed.next()).toContain('result');
});
