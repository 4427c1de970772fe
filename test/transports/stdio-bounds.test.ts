import { once } from 'node:events';
import { expect, it, vi } from 'vitest';
import fixture, { FIXTURE } from '../protocol/fixture.js';
import { type Message, rpc, serveArgs, textOf } from '../support/clients.js';
import { overPipes, overStreams } from './pipes.js';

const start = (limits = {}) => overPipes(serveArgs({ plugins: [FIXTURE], limits }));
const inProcess = (limits = {}, revision?: string) => overStreams({ plugins: [fixture], limits }, revision);
const echo = (id: number, args: Message) => rpc('tools/call', { name: 'echo', arguments: args }, id);
const range = (length: number) => Array.from({ length }, (_, index) => index + 1);
const callsIn = (log: string) => log.split('"tool":"echo"').length - 1;

it('starts no more calls while their answers are unread, and loses none', async () => {
  const host = await start({ bufferBytes: 100_000, unreadBytes: 5_000_000 });
  host.child.stdout.pause();
  for (const id of range(100)) host.send(echo(id, { text: 'x', times: 100_000 }));
  // A refusal waits for no turn, so its audit line shows that all before it has been read.
  host.send('last');
  await host.logged(/not valid JSON/);
  await host.logged(/"tool":"echo"/);
  expect(callsIn(host.stderr)).toBeLessThan(50);
  host.child.stdout.resume();
  await vi.waitUntil(() => callsIn(host.stderr) === 100, 25_000);
  // With the answer to `initialize`, and the refusal.
  await vi.waitUntil(() => host.messages().length === 102, 25_000);
  const sizes = host.messages().flatMap(({ result }) => (result?.content ? textOf(result).length : []));
  expect(sizes).toEqual(range(100).map(() => 100_000));
});

it('past limits.unreadBytes, an error takes the place of an answer', async () => {
  const host = await start({ unreadBytes: 1_500_000 });
  host.child.stdout.pause();
  for (const id of [1, 2]) host.send(echo(id, { text: 'x', times: 1_000_000 }));
  await host.logged(/"level":40.*an answer was dropped at limits.unreadBytes/);
  host.child.stdout.resume();
  expect(textOf((await host.answer(1)).result)).toHaveLength(1_000_000);
  expect((await host.answer(2)).error.message).toContain('limits.unreadBytes');
});

it('exits when stdin closes, though nobody reads its output or its log', async () => {
  const host = await start({ shutdownMs: 100 });
  host.child.stdout.pause();
  host.child.stderr.pause();
  const calls = range(900).map((id) => JSON.stringify(echo(id, { text: 'x', times: 2000 })));
  host.child.stdin.end(`${calls.join('\n')}\n${'bad\n'.repeat(3000)}`);
  expect(await once(host.child, 'exit')).toEqual([0, null]);
});

it('reads on when the request that filled the queue is cancelled before its turn', async () => {
  const host = await inProcess({ bufferBytes: 1000 });
  const cancel = { jsonrpc: '2.0', method: 'notifications/cancelled', params: { requestId: 17 } };
  const lines = [...range(16).map((id) => echo(id, {})), echo(17, { text: 'x'.repeat(2000) }), cancel];
  host.send(lines.map((line) => JSON.stringify(line)).join('\n'));
  host.send(echo(18, { text: 'read' }));
  expect(textOf((await host.answer(18)).result)).toBe('read');
  expect(host.messages().map(({ id }) => id)).not.toContain(17);
});

it('answers a batch of 2025-03-26 in one line, without its notifications and what was cancelled', async () => {
  const host = await inProcess({}, '2025-03-26');
  const cancel = { jsonrpc: '2.0', method: 'notifications/cancelled', params: { requestId: 3 } };
  host.send([cancel]);
  host.send([echo(1, { text: 'a', wait: 20 }), rpc('ping', {}, 2), echo(3, { wait: 50_000 }), cancel, 7]);
  const answers = (await host.next(Array.isArray)) as Message[];
  expect(answers.map(({ id, error }) => id ?? error.code)).toEqual([-32_600, 2, 1]);
  host.send([]);
  expect((await host.next(({ error }) => error)).error.message).toContain('1 to 100');
  expect(host.messages()).toHaveLength(3);
});

it('refuses a batch in a later revision, a request with no room, and an overlong answer', async () => {
  const host = await inProcess({ messageBytes: 50_000, runningBytes: 100_000 });
  host.send([rpc('ping')]);
  expect((await host.answer(undefined)).error.message).toContain('2025-03-26');

  host.send(rpc('tools/call', { name: 'interview', arguments: { topic: 'x'.repeat(30_000) } }, 'asks'));
  const { id } = await host.next(({ method }) => method === 'elicitation/create');
  host.send(echo(100, { text: 'x'.repeat(30_000) }));
  expect((await host.answer(100)).error.message).toContain('limits.runningBytes');

  host.send({ result: { action: 'accept', content: { text: 'x'.repeat(50_000) } }, jsonrpc: '2.0', id });
  expect(textOf((await host.answer('asks')).result)).toContain('limits.messageBytes');
  host.send(echo(101, { text: 'x'.repeat(30_000) }));
  expect(await host.answer(101)).toHaveProperty('result');
  expect(host.messages().filter((message) => message.id === id && !message.method)).toEqual([]);
});
