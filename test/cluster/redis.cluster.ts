import { connect, createServer } from 'node:net';
import { pipeline } from 'node:stream';
import type { ServerEvent } from '@modelcontextprotocol/server';
import { Redis } from 'ioredis';
import { afterEach, beforeEach, describe, expect, it, onTestFinished } from 'vitest';
import { joinCluster } from '../../core/cluster/index.js';
import { recordingLog } from '../support/auth/log.js';
import { listen } from '../support/auth/sockets.js';
import { REDIS_PASSWORD, redisServer, type Server } from './servers.js';

let redis: Server;
let redisUrl: string;

beforeEach(async () => {
  ({ redis, redisUrl } = await redisServer());
});
afterEach(() => redis.stop());

async function member(options: { name?: string; redisUrl?: string } = {}) {
  const { log, lines } = recordingLog();
  const cluster = await joinCluster({ name: 'test', redisUrl, callsPerMinute: 2, log, ...options });
  onTestFinished(cluster.close);
  const heard: string[] = [];
  cluster.bus.subscribe((event: ServerEvent) => heard.push('uri' in event ? event.uri : event.kind));
  return {
    ...cluster,
    heard,
    lines,
    messages: () => lines.map((line) => line.msg.split(';')[0]),
    raise: (uri: string) => cluster.bus.publish({ kind: 'resource_updated', uri }),
    allows: async (caller: string) => (await cluster.limiter?.take(caller, 1)) === undefined,
  };
}

type Member = Awaited<ReturnType<typeof member>>;

async function expectTogether(one: Member, other: Member): Promise<void> {
  expect([await one.allows('x'), await other.allows('x'), await one.allows('x')]).toEqual([
    true,
    true,
    false,
  ]);
  one.raise('there');
  await expect.poll(() => other.heard).toContain('there');
  other.raise('back');
  await expect.poll(() => one.heard).toContain('back');
  expect([one.heard, other.heard]).toEqual([
    ['there', 'back'],
    ['there', 'back'],
  ]);
}

async function command(url: string, name: string, ...args: string[]): Promise<void> {
  const client = new Redis(url);
  await client.call(name, ...args).finally(() => client.disconnect());
}

async function expectRecovery(...members: Member[]): Promise<void> {
  for (const { messages } of members) {
    await expect.poll(messages, { timeout: 20_000 }).toEqual(['Redis is unavailable', 'Redis is back']);
  }
}

describe('replicas and a real Redis', () => {
  it('share notices and limits from the start, but not with a host of another name', async () => {
    await redis.start();
    const [one, other, stranger] = [await member(), await member(), await member({ name: 'stranger' })];
    await expectTogether(one, other);
    expect([stranger.heard, await stranger.allows('x'), one.lines]).toEqual([[], true, []]);
  });

  it('find a Redis that starts after them', async () => {
    const [one, other] = [await member(), await member()];
    await redis.start();
    await expectRecovery(one, other);
    await expectTogether(one, other);
  });

  it.each([
    ['crashes', () => redis.stop('SIGKILL'), () => redis.start()],
    ['hangs', () => redis.signal('SIGSTOP'), () => redis.signal('SIGCONT')],
  ])('keep their own count while it %s, and join up again', async (_, fail, mend) => {
    await redis.start();
    const [one, other] = [await member(), await member()];
    expect(await one.allows('a')).toBe(true);
    await fail();
    expect([await one.allows('a'), await one.allows('a'), await other.allows('a')]).toEqual([
      true,
      false,
      true,
    ]);
    for (const { messages } of [one, other]) await expect.poll(messages).toEqual(['Redis is unavailable']);
    await mend();
    await expectRecovery(one, other);
    await expectTogether(one, other);
  });

  it('follow the address to the new primary after a failover, in use or idle', async () => {
    const next = await redisServer();
    onTestFinished(async () => void (await next.redis.stop()));
    await Promise.all([redis.start(), next.redis.start()]);
    let primary = new URL(redisUrl).port;
    const address = await listen(
      createServer((socket) => pipeline(socket, connect(Number(primary), '127.0.0.1'), socket, () => {})),
    );
    onTestFinished(address.close);
    const stable = { redisUrl: redisUrl.replace(/\d+$/, `${address.port}`) };
    const [busy, idle] = [await member(stable), await member(stable)];

    primary = new URL(next.redisUrl).port;
    await command(redisUrl, 'REPLICAOF', '127.0.0.1', primary);
    expect(await busy.allows('a')).toBe(true);
    await expectRecovery(busy, idle);
    expect(idle.lines[0]).toMatchObject({ reason: expect.stringContaining('replica') });
    await expectTogether(busy, idle);
  });

  it('subscribe once an ACL stops refusing it', async () => {
    await redis.start();
    await command(redisUrl, 'ACL', 'SETUSER', 'default', '-subscribe');
    const [one, other] = [await member(), await member()];
    expect(one.lines).toMatchObject([{ reason: expect.stringContaining('NOPERM') }]);
    await command(redisUrl, 'ACL', 'SETUSER', 'default', '+subscribe');
    await expectRecovery(one, other);
    await expectTogether(one, other);
  });

  it('let one of them have a claim', async () => {
    await redis.start();
    const [one, other] = [await member(), await member()];
    const id = one.newClaimId();
    const claims = await Promise.all([other, one, other, one].map(({ claim }) => claim(id, 60_000)));
    expect(claims.filter(Boolean)).toHaveLength(1);
  });

  it.each([
    ['is down', () => redis.stop('SIGKILL'), () => redis.start()],
    [
      'refuses to store them',
      () => command(redisUrl, 'ACL', 'SETUSER', 'default', '-set'),
      () => command(redisUrl, 'ACL', 'SETUSER', 'default', '+set'),
    ],
  ])('grant only claims of their own making while it %s', async (_, fail, mend) => {
    await redis.start();
    const [one, other] = [await member(), await member()];
    const before = one.newClaimId();
    await fail();
    expect(await one.claim(before, 60_000)).toBe(false);
    const during = one.newClaimId();
    const attempts = [other, one, one].map(({ claim }) => claim(during, 60_000));
    expect(await Promise.all(attempts)).toEqual([false, true, false]);

    await mend();
    await expect
      .poll(async () => (await one.claim(one.newClaimId(), 1000)) && other.claim(one.newClaimId(), 1000), {
        timeout: 20_000,
      })
      .toBe(true);
    expect(await other.claim(during, 60_000)).toBe(false);
  });

  it('report a wrong password without showing it', async () => {
    await redis.start();
    const { lines, allows } = await member({ redisUrl: redisUrl.replace(REDIS_PASSWORD, 'hunter2') });
    expect(await allows('a')).toBe(true);
    expect(lines).toMatchObject([{ level: 40, reason: expect.stringContaining('WRONGPASS') }]);
    expect(JSON.stringify(lines)).not.toContain('hunter2');
  });
});
