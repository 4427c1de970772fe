import { randomUUID } from 'node:crypto';
import { afterAll, beforeAll, describe, expect, it, vi } from 'vitest';
import { bearer } from '../support/auth/guard.js';
import { secretToken } from '../support/auth/issuer.js';
import { callText, connect, type Era, openLine, statusOf } from '../support/auth/wire.js';
import { CALLS_PER_MINUTE, type Deployment, deploy, tracked } from './deployment.js';
import { REDIS_PASSWORD } from './servers.js';

let site: Deployment;
beforeAll(async () => {
  site = await deploy();
});
afterAll(() => site?.stop());

const newCaller = async () => bearer(await secretToken({ sub: randomUUID() }));
const echo = (text: string, ms = 0) => ({ name: 'replica_echo', arguments: { text, ms } });

/** How many of a new caller's calls are let through, of more than both replicas would allow apart. */
async function allowance(): Promise<number> {
  const { send, servedBy } = tracked(site);
  const line = await openLine('2026', site.url, await newCaller(), send);
  const statuses: number[] = [];
  while (statuses.length < 3 * CALLS_PER_MINUTE) {
    const calls = Array.from({ length: 10 }, () => statusOf(line.ask('tools/call', echo('x'))));
    statuses.push(...(await Promise.all(calls)));
  }
  expect([new Set(statuses), new Set(servedBy).size]).toEqual([new Set([200, 429]), 2]);
  return statuses.filter((status) => status === 200).length;
}

async function expectNoticesToCross(): Promise<void> {
  const { send, servedBy } = tracked(site);
  const client = await connect('2026', site.url, await newCaller(), send);
  const pages = ['first', 'second', 'last'];
  const uris = pages.map((page) => `pages://${page}`);
  const heard: string[] = [];
  client.setNotificationHandler(
    'notifications/resources/updated',
    ({ params }) => void heard.push(params.uri),
  );
  await client.listen({ resourceSubscriptions: uris });
  const listener = servedBy.at(-1);

  // nginx takes the replicas in turn, so these are raised there, here and there.
  for (const page of pages) {
    await callText(client, 'replica_announce', { page });
    await expect.poll(() => heard).toContain(`pages://${page}`);
  }
  expect(servedBy.slice(-3).map((replica) => replica === listener)).toEqual([false, true, false]);
  expect(heard).toEqual(uris);
}

describe('two replicas behind nginx', () => {
  it('take the answer to a question that the other one asked', async () => {
    const { send, servedBy } = tracked(site);
    const client = await connect('2026', site.url, await newCaller(), send);
    const answer = vi.fn(() => ({ action: 'accept' as const, content: { confirm: true } }));
    client.setRequestHandler('elicitation/create', answer);
    expect(await callText(client, 'replica_ask')).toBe('went ahead');
    expect(answer).toHaveBeenCalledOnce();
    expect(new Set(servedBy.slice(-2)).size).toBe(2);
  });

  it('tell a subscriber, once, of a notice raised on either', expectNoticesToCross);

  it('hold one rate limit', async () => {
    expect(await allowance()).toBe(CALLS_PER_MINUTE);
  });

  it('lose no call to a rolling restart under load', async () => {
    const { send, servedBy } = tracked(site);
    const failures: string[] = [];
    let loading = true;

    async function load(era: Era, ms: number): Promise<void> {
      const line = await openLine(era, site.url, await newCaller(), send);
      while (loading) {
        const text = randomUUID();
        // A new caller each time keeps the rate limit out of this.
        const answer = await line
          .ask('tools/call', echo(text, ms), await newCaller())
          .then((r) => r.text())
          .catch(String);
        if (!answer.includes(text)) failures.push(answer);
      }
    }
    async function bothServe(): Promise<void> {
      servedBy.length = 0;
      await vi.waitUntil(() => servedBy.length > 50 && new Set(servedBy).size > 1, 20_000);
    }

    // Quick calls meet the moment of closing. Slow ones overlap, so that a replica is never idle by chance.
    const durations = [0, 10, 20, 40, 300, 400, 500, 600, 700, 800, 900, 1000, 1100, 1200, 1300, 1400];
    const loads = durations.map((ms, index) => load(index % 2 ? '2025' : '2026', ms));
    try {
      for (const replica of site.replicas) {
        await bothServe();
        expect(await replica.stop('SIGTERM')).toBe(0);
        await replica.start();
      }
      await bothServe();
    } finally {
      loading = false;
      await Promise.all(loads);
    }
    expect(failures).toEqual([]);
  });

  it('serve and limit apart while Redis is down, and together once it is back', async () => {
    const said = (text: string) => site.replicas.map(({ output }) => output.split(text).length - 1);
    await site.redis.stop('SIGKILL');
    expect(await allowance()).toBe(2 * CALLS_PER_MINUTE);

    await site.redis.start();
    await expect.poll(() => said('Redis is back'), { timeout: 20_000 }).toEqual([1, 1]);
    expect(await allowance()).toBe(CALLS_PER_MINUTE);
    await expectNoticesToCross();
    expect(said('Redis is unavailable')).toEqual([1, 1]);
    expect(said(REDIS_PASSWORD)).toEqual([0, 0]);
  });
});
