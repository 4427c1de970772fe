import { createServer, type Socket } from 'node:net';
import { inspect } from 'node:util';
import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { joinCluster } from '../../core/cluster/index.js';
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

  it('refuses a URL that cannot be read, without showing it', async () => {
    const redisUrl = 'redis://:hunter2@127.0.0.1:port';
    const error = await joinCluster({ name: 'test', log, redisUrl }).catch((thrown: unknown) => thrown);
    expect(error).toMatchObject({ code: 'config', message: expect.stringContaining('cluster.redisUrl') });
    expect(inspect(error)).not.toContain('hunter2');
  });
});
