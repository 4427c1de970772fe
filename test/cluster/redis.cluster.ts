import type { ServerEvent } from '@modelcontextprotocol/server';
import { afterEach, beforeEach, describe, expect, it, onTestFinished } from 'vitest';
import { joinCluster } from '../../core/cluster/index.js';
import { recordingLog } from '../support/auth/log.js';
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

  it('report a wrong password without showing it', async () => {
    await redis.start();
    const { lines, allows } = await member({ redisUrl: redisUrl.replace(REDIS_PASSWORD, 'hunter2') });
    expect(await allows('a')).toBe(true);
    expect(lines).toMatchObject([{ level: 40, reason: expect.stringContaining('WRONGPASS') }]);
    expect(JSON.stringify(lines)).not.toContain('hunter2');
  });
});
