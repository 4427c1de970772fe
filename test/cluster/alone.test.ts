import { createServer, type Socket } from 'node:net';
import { createServer as createTlsServer } from 'node:tls';
import { inspect } from 'node:util';
import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { createClaims } from '../../core/cluster/claims.js';
import { joinCluster } from '../../core/cluster/index.js';
import { clusterSchema } from '../../core/config/cluster.js';
import { recordingLog } from '../support/auth/log.js';
import { listen } from '../support/auth/sockets.js';

const { log } = recordingLog();

describe('a host without Redis', () => {
  it('has no limiter unless a limit is set', async () => {
    expect((await joinCluster({ name: 'test', log })).limiter).toBeUndefined();
  });

  it('limits each caller for a minute, counting every call of a batch', async () => {
    vi.useFakeTimers({ toFake: ['Date'] });
    onTestFinished(() => void vi.useRealTimers());
    const { limiter } = await joinCluster({ name: 'test', log, callsPerMinute: 3 });
    expect([await limiter?.take('a', 2), await limiter?.take('a', 1)]).toEqual([undefined, undefined]);
    vi.advanceTimersByTime(20_500);
    expect([await limiter?.take('a', 1), await limiter?.take('b', 3)]).toEqual([40, undefined]);
    vi.advanceTimersByTime(40_000);
    expect([await limiter?.take('a', 3), await limiter?.take('c', 4)]).toEqual([undefined, 60]);
  });
});

describe('a claim on one host', () => {
  it('succeeds once, until its time is up', async () => {
    vi.useFakeTimers({ toFake: ['Date'] });
    onTestFinished(() => void vi.useRealTimers());
    const { claim, newClaimId } = await joinCluster({ name: 'test', log });
    const [one, other] = [newClaimId(), newClaimId()];
    expect(await Promise.all([one, one, other].map((id) => claim(id, 1000)))).toEqual([true, false, true]);
    vi.advanceTimersByTime(999);
    expect(await claim(one, 1)).toBe(false);
    vi.advanceTimersByTime(2);
    expect(await claim(one, 1000)).toBe(true);
  });

  it('is not made anew by a flood that pushes it out of memory', async () => {
    vi.useFakeTimers({ toFake: ['Date'] });
    onTestFinished(() => void vi.useRealTimers());
    const { claim } = createClaims(undefined, 2);
    expect([await claim('first', 1000), await claim('unused', 900), await claim('a', 2000)]).not.toContain(
      false,
    );
    expect([await claim('b', 2000), await claim('first', 1000), await claim('never seen', 950)]).toEqual([
      true,
      false,
      false,
    ]);
  });
});

describe('a replica whose Redis does not work', () => {
  it.each<[string, (socket: Socket) => void]>([
    ['drops connections', (socket) => socket.destroy()],
    ['never answers', (socket) => socket.resume()],
    [
      'answers with the password',
      (socket) => socket.once('data', () => socket.end("-ERR bad 'hunter2'\r\n")),
    ],
  ])('starts, limits and notifies alone if it %s, and says so once', async (_, misbehave) => {
    let connections = 0;
    const redis = await listen(createServer(misbehave).on('connection', () => connections++));
    const { log, lines } = recordingLog();
    const redisUrl = `redis://:hunter2@127.0.0.1:${redis.port}`;
    const { bus, limiter, close } = await joinCluster({ name: 'test', log, redisUrl, callsPerMinute: 1 });
    onTestFinished(() => close().then(redis.close));

    const heard = vi.fn();
    bus.subscribe(heard);
    bus.publish({ kind: 'tools_list_changed' });
    expect(heard).toHaveBeenCalledOnce();
    expect([await limiter?.take('a', 1), await limiter?.take('a', 1)]).toEqual([
      undefined,
      expect.any(Number),
    ]);

    await expect.poll(() => connections, { timeout: 20_000 }).toBeGreaterThanOrEqual(5);
    expect(lines).toMatchObject([{ level: 40, msg: expect.stringContaining('Redis is unavailable') }]);
    expect(JSON.stringify(lines)).not.toContain('hunter2');
  });

  it.each(['rediss', 'REDISS'])('greets %s:// with TLS and the name of the server', async (scheme) => {
    const names = new Set<string>();
    const redis = await listen(
      createTlsServer({
        SNICallback(name, done) {
          names.add(name);
          done(new Error('no certificate'));
        },
      }),
    );
    const { redisUrl } = clusterSchema.parse({ redisUrl: `${scheme}://:hunter2@localhost:${redis.port}` });
    const { close } = await joinCluster({ name: 'test', log, redisUrl });
    onTestFinished(() => close().then(redis.close));
    await expect.poll(() => [...names]).toEqual(['localhost']);
  });

  it('refuses a URL that cannot be read, without showing it', async () => {
    const redisUrl = 'redis://:hunter2@127.0.0.1:port';
    const error = await joinCluster({ name: 'test', log, redisUrl }).catch((thrown: unknown) => thrown);
    expect(error).toMatchObject({ code: 'config', message: expect.stringContaining('cluster.redisUrl') });
    expect(inspect(error)).not.toContain('hunter2');
  });
});
