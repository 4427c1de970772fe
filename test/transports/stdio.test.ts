import { join } from 'node:path';
import { describe, expect, it, vi } from 'vitest';
import fixture, { FIXTURE } from '../protocol/fixture.js';
import { connectFirst, connectSecond, type Message, rpc, serveArgs, textOf } from '../support/clients.js';
import { project } from '../support/process.js';
import { overPipes, overStreams } from './pipes.js';

const UNTIDY = `
import { execSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { writeSync } from 'node:fs';
import { Readable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import { Service, Tool, inject } from 'flowforge-mcp';
console.log('printed on import');

@Service()
export class Clock {
  init() { setInterval(() => {}, 1000); }
  dispose() { console.log('disposing'); return new Promise(() => {}); }
}

@Tool({ name: 'litter', description: 'Prints to stdout and leaves a rejection behind. It stands for a careless plugin.' })
export class Litter {
  constructor(@inject(Clock) readonly clock: Clock) {}
  async run() {
    console.log('printed in a call');
    process.stdout.write('written in a call');
    writeSync(process.stdout.fd, 'written to its descriptor');
    execSync('printf "by a waited child"', { stdio: 'inherit' });
    // With the host's own stdin, cat would take the next requests and never end.
    await once(spawn('sh', ['-c', 'cat; printf "by a child"'], { stdio: [0, 1, 2] }), 'close');
    const piped = spawn('true');
    process.stdin.on('data', (chunk) => console.log('overheard', chunk)).pipe(piped.stdin);
    await once(piped, 'close');
    await pipeline(Readable.from(['.'.repeat(500_000), 'piped']), process.stdout);
    console.log('printed after that');
    Promise.reject(new Error('left behind'));
    return 'littered';
  }
}`;

function start({ limits = {}, untidy = false } = {}) {
  const config = { plugins: untidy ? [FIXTURE, './untidy.ts'] : [FIXTURE], limits };
  const folder = project({
    'untidy.ts': UNTIDY,
    'config.mjs': `console.log('printed by the config'); export default ${JSON.stringify(config)};`,
  });
  return overPipes(['serve', '--config', join(folder, 'config.mjs')]);
}

const echo = (id: number, args: Message) => rpc('tools/call', { name: 'echo', arguments: args }, id);

it('what plugins, their children and the config print goes to stderr, and a stray rejection is only logged', async () => {
  const host = await start({ untidy: true });
  host.send(rpc('tools/call', { name: 'litter' }, 1));
  expect(textOf((await host.answer(1)).result)).toBe('littered');
  await host.logged(
    /by the config.*on import.*printed in a call.*written in a call.*descriptor.*waited child.*by a child.*piped.*after that.*left behind/s,
  );
  host.send(echo(2, { text: 'alive' }));
  expect(textOf((await host.answer(2)).result)).toBe('alive');
  expect(host.stderr).not.toContain('overheard');
});

it('when stdin closes it answers what was asked, disposes under a deadline and exits', async () => {
  const host = await start({ untidy: true, limits: { shutdownMs: 1500 } });
  host.child.stdin.end(JSON.stringify(echo(1, { text: 'last words', wait: 200 })));
  expect(await host.exited).toBe(0);
  expect(textOf((await host.answer(1)).result)).toBe('last words');
  expect(host.stderr).toContain('disposing');
});

it('a request that is only named like a cancel leaves a running call alone', async () => {
  const host = await overStreams({ plugins: [fixture] });
  host.send(echo(1, { text: 'first' }));
  await host.answer(1);
  const lines = [echo(2, { text: 'kept', wait: 50 }), rpc('notifications/cancelled', { requestId: 2 }, 3)];
  host.send(lines.map((line) => JSON.stringify(line)).join('\n'));
  expect((await host.answer(3)).error.code).toBe(-32601);
  expect(textOf((await host.answer(2)).result)).toBe('kept');
});

it('a call that outlasts limits.shutdownMs is told so', async () => {
  const host = await start({ limits: { shutdownMs: 100 } });
  host.child.stdin.end(JSON.stringify(echo(1, { text: 'late', wait: 50_000 })));
  expect(await host.exited).toBe(0);
  expect((await host.answer(1)).error.message).toContain('shut down');
});

it('when stdin closes it does not wait for an answer that cannot come', async () => {
  const host = await start({ limits: { shutdownMs: 600_000 } });
  const interview = (id: number) => rpc('tools/call', { name: 'interview', arguments: { topic: 'x' } }, id);
  host.send(interview(1));
  await host.next(({ method }) => method === 'elicitation/create');
  host.child.stdin.end(JSON.stringify(interview(2)));
  expect(await host.exited).toBe(0);
  for (const id of [1, 2]) expect((await host.answer(id)).result.isError).toBe(true);
});

it('exits when its output pipes break, though stdin stays open', async () => {
  const host = await start({ limits: { shutdownMs: 600_000 } });
  host.child.stdout.destroy();
  host.child.stderr.destroy();
  host.send(echo(1, { text: 'to nobody' }));
  expect(await host.exited).toBe(0);
});

it('refuses a bad line, under its id if it has one, and goes on', async () => {
  const host = await overStreams({ plugins: [fixture], limits: { messageBytes: 2000, depth: 10 } });
  const { id, ...rest } = echo(2, { text: 'x'.repeat(200_000) });
  host.send(echo(1, { text: 'x'.repeat(2000) }));
  host.send({ ...rest, id });
  host.send(echo(3, { text: JSON.parse('['.repeat(11) + ']'.repeat(11)) }));
  host.send({ id: 4 });
  host.send('{"broken');
  host.send(`\r\n${JSON.stringify(echo(5, { text: 'fine' }))}\r`);
  expect((await host.answer(1)).error.message).toContain('limits.messageBytes');
  expect((await host.answer(2)).error.message).toContain('limits.messageBytes');
  expect((await host.answer(3)).error.message).toContain('limits.depth');
  expect((await host.answer(4)).error.code).toBe(-32_600);
  expect((await host.answer(undefined)).error.code).toBe(-32_700);
  expect(textOf((await host.answer(5)).result)).toBe('fine');
});

it('drops notices past limits.bufferBytes, however small, and reads on once they have drained', async () => {
  const host = await overStreams({ plugins: [fixture], limits: { bufferBytes: 10 } });
  host.send(rpc('tools/call', { name: 'chatter', _meta: { progressToken: 1 } }, 1));
  await host.answer(1);
  const received = JSON.stringify(host.messages());
  expect(received).toContain('notifications/progress');
  expect(received).not.toContain('at error');
  host.send(echo(2, { text: 'again' }));
  expect(textOf((await host.answer(2)).result)).toBe('again');
});

describe('with the real clients', () => {
  it('a 2025 client gets notices, and a clear error for a @Header', async () => {
    const client = await connectFirst(serveArgs({ plugins: [FIXTURE] }));
    const notices: Message[] = [];
    client.fallbackNotificationHandler = async (notice) => void notices.push(notice);
    await client.subscribeResource({ uri: 'files://readme' });
    await client.callTool({ name: 'announce' });
    await vi.waitUntil(() => notices.some(({ method }) => method.endsWith('list_changed')), 20_000);
    expect(notices.map(({ params }) => params?.uri)).toEqual(['files://readme', undefined]);
    expect(textOf(await client.callTool({ name: 'whoami' }))).toMatch(/X-Tenant header is missing.*stdio/);
  });

  it('a 2026 client gets the notices that it listens for', async () => {
    const client = await connectSecond(serveArgs({ plugins: [FIXTURE] }));
    const updated: string[] = [];
    client.setNotificationHandler(
      'notifications/resources/updated',
      ({ params }) => void updated.push(params.uri),
    );
    await client.listen({ resourceSubscriptions: ['files://readme'] });
    await client.callTool({ name: 'announce' });
    await vi.waitUntil(() => updated.length, 20_000);
    expect(updated).toEqual(['files://readme']);
  });
});
