import { createHash } from 'node:crypto';
import type { Redis } from 'ioredis';
import type { Logger } from 'pino';
import type { TaskSettings } from '../config/tasks.js';
import { digest } from '../model/digest.js';
import { stringifyJson } from '../model/exact-json.js';
import { parseTask, type Task } from './record.js';
import { accountOf, type Change, NoRoom, weigh } from './store.js';

/**
 * Writes a task if it is still as it was read, and keeps its caller's account in the same step: the unfinished tasks
 * and all tasks, each by expiry, and their sizes with the sum.
 */
const WRITE = `
local task, unfinished, kept, sizes = KEYS[1], KEYS[2], KEYS[3], KEYS[4]
local id, expected, text, bytes, now, expiry, isEnded, mostTasks, mostBytes = unpack(ARGV)
local old = redis.call('GET', task)
if (old and redis.sha1hex(old) or '') ~= expected then return 'stale' end

for _, expired in ipairs(redis.call('ZRANGEBYSCORE', kept, 0, now)) do
  redis.call('HINCRBY', sizes, 'sum', 0 - (redis.call('HGET', sizes, expired) or 0))
  redis.call('HDEL', sizes, expired)
end
redis.call('ZREMRANGEBYSCORE', kept, 0, now)
redis.call('ZREMRANGEBYSCORE', unfinished, 0, now)

local growth = bytes - (redis.call('HGET', sizes, id) or 0)
if not old and redis.call('ZCARD', unfinished) >= tonumber(mostTasks) then return 'perCaller' end
if growth > 0 and growth + (redis.call('HGET', sizes, 'sum') or 0) > tonumber(mostBytes) then return 'callerBytes' end

local life = math.max(1, expiry - now)
redis.call('SET', task, text, 'PX', life)
redis.call('HSET', sizes, id, bytes)
redis.call('HINCRBY', sizes, 'sum', growth)
redis.call('ZADD', kept, expiry, id)
if isEnded == 'true' then redis.call('ZREM', unfinished, id) else redis.call('ZADD', unfinished, expiry, id) end
for _, key in ipairs({ unfinished, kept, sizes }) do
  if redis.call('PTTL', key) < life then redis.call('PEXPIRE', key, life) end
end
return 'written'`;

/** The tasks themselves, in Redis, where every replica reads and changes them. */
export class RedisRecords {
  constructor(
    private readonly redis: Redis,
    private readonly prefix: string,
    private readonly limits: Pick<TaskSettings, 'perCaller' | 'callerBytes'>,
    private readonly log: Logger,
  ) {}

  async create(task: Task): Promise<void> {
    await this.write(task, undefined, true);
  }

  async read(id: string): Promise<Task | undefined> {
    return (await this.load(id))?.task;
  }

  async change(id: string, change: Change, mustFit = false): Promise<Task | undefined> {
    for (;;) {
      const loaded = await this.load(id);
      const changed = loaded && change(loaded.task);
      if (!changed || (await this.write(changed, loaded.text, mustFit))) return changed;
    }
  }

  private async load(id: string): Promise<{ task: Task; text: Buffer } | undefined> {
    const text = await this.redis.getBuffer(this.keyOf(id));
    try {
      return text ? { task: parseTask(text.toString()), text } : undefined;
    } catch (error) {
      const { message: reason } = error as Error;
      this.log.warn({ task: id, reason }, 'a stored task cannot be read, and is left out');
      return undefined;
    }
  }

  /** `false` if the task has changed since `earlier` was read. */
  private async write(task: Task, earlier: Buffer | undefined, mustFit: boolean): Promise<boolean> {
    const text = stringifyJson(task);
    const account = `${this.prefix}:caller:${digest(accountOf(task))}`;
    const keys = [this.keyOf(task.id), `${account}:unfinished`, `${account}:kept`, `${account}:sizes`];
    const verdict = await this.redis.eval(
      WRITE,
      keys.length,
      ...keys,
      task.id,
      earlier ? createHash('sha1').update(earlier).digest('hex') : '',
      text,
      weigh(task, text),
      Date.now(),
      task.expiresAt,
      String(task.phase === 'ended'),
      this.limits.perCaller,
      mustFit ? this.limits.callerBytes : Number.MAX_SAFE_INTEGER,
    );
    if (verdict === 'perCaller' || verdict === 'callerBytes') throw new NoRoom(verdict);
    return verdict === 'written';
  }

  private keyOf(id: string): string {
    return `${this.prefix}:task:${id}`;
  }
}
