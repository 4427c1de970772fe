// The records of tasks in Redis, with the usage that the quota is checked against.
import { createHash } from 'node:crypto';
import type { Redis } from 'ioredis';
import { parseTask, revisionOf, stringifyTask, type Task } from './record.js';
import { AUDIT_GRACE_MS, accountOf, type Quota, QuotaExceeded, type Replaced, sizeOfTask } from './store.js';

/**
 * Writes a task if it is still as it was read. In the same step it updates its holder's list, and the usage of its
 * caller and of all callers: `kept` has the tasks by expiry, and `sizes` their sizes with the sum. `overLimit`
 * has the callers whose results have gone past `callerBytes`. Their excess does not count against others.
 */
const WRITE = `
local prefix, caller, id, stamp, text, bytes, now, expiry, grace, holder, oldHolder, revision, isEnded, callerBytes, perCaller, totalBytes = unpack(ARGV)
local all, overLimit, unfinished = prefix .. ':all', prefix .. ':overLimit', caller .. ':unfinished'
local old = redis.call('GET', KEYS[1])
if (old and redis.sha1hex(old) or '') ~= stamp then return 'stale' end

local function usedBy(usage)
  for _, expired in ipairs(redis.call('ZRANGEBYSCORE', usage .. ':kept', 0, now)) do
    redis.call('HINCRBY', usage .. ':sizes', 'sum', 0 - (redis.call('HGET', usage .. ':sizes', expired) or 0))
    redis.call('HDEL', usage .. ':sizes', expired)
    redis.call('ZREM', usage .. ':evictable', expired)
  end
  redis.call('ZREMRANGEBYSCORE', usage .. ':kept', 0, now)
  return (redis.call('HGET', usage .. ':sizes', 'sum') or 0) - (redis.call('HGET', usage .. ':sizes', id) or 0)
end
local own, total, excess = usedBy(caller), usedBy(all), 0
redis.call('ZREMRANGEBYSCORE', unfinished, 0, now)
if perCaller then
  for _, other in ipairs(redis.call('SMEMBERS', overLimit)) do
    if other ~= caller then
      local over = usedBy(other) - callerBytes
      if over > 0 then excess = excess + over else redis.call('SREM', overLimit, other) end
    end
  end
  if not old and redis.call('ZCARD', unfinished) >= tonumber(perCaller) then return 'perCaller' end
  if own + bytes > tonumber(callerBytes) then return 'callerBytes' end
  if total - excess + bytes + (old and 0 or own) > tonumber(totalBytes) then return 'totalBytes' end
end

local life = math.max(1, expiry - now)
local function keep(key, ms) if redis.call('PTTL', key) < ms then redis.call('PEXPIRE', key, ms) end end
redis.call('SET', KEYS[1], text, 'PX', life + grace)
redis.call('HDEL', prefix .. ':listed:' .. oldHolder, id)
redis.call('HSET', prefix .. ':listed:' .. holder, id, revision)
keep(prefix .. ':listed:' .. holder, life + grace)
redis.call('SADD', prefix .. ':replicas', holder)
if isEnded == 'true' then redis.call('ZREM', unfinished, id) else redis.call('ZADD', unfinished, expiry, id) end
keep(unfinished, life)
if own + bytes > tonumber(callerBytes) then redis.call('SADD', overLimit, caller) end
keep(overLimit, life)
for usage, used in pairs({ [caller] = own, [all] = total }) do
  redis.call('HSET', usage .. ':sizes', id, bytes, 'sum', used + bytes)
  redis.call('ZADD', usage .. ':kept', expiry, id)
  keep(usage .. ':sizes', life)
  keep(usage .. ':kept', life)
end
return 'written'`;

const ALLOW_EVICTION = `
local id, at = ARGV[1], tonumber(ARGV[2])
for _, usage in ipairs({ ARGV[3], ARGV[4] }) do
  local key, life = usage .. ':evictable', redis.call('PTTL', usage .. ':kept')
  if at < tonumber(redis.call('ZSCORE', key, id) or at + 1) then redis.call('ZADD', key, ARGV[2], id) end
  redis.call('PEXPIRE', key, math.max(1, life))
end`;

export class RedisRecords {
  constructor(
    protected readonly redis: Redis,
    /** Starts the name of every key. */
    protected readonly prefix: string,
    private readonly callerBytes: number,
  ) {}

  async read(id: string): Promise<{ text: string; stamp: string } | undefined> {
    const bytes = await this.redis.getBuffer(this.keyOf(id));
    return bytes
      ? { text: bytes.toString(), stamp: createHash('sha1').update(bytes).digest('hex') }
      : undefined;
  }

  async write(task: Task, replaced: Replaced | undefined, quota?: Quota): Promise<boolean> {
    const { id, expiresAt, holder, phase } = task;
    const text = stringifyTask(task);
    const verdict = await this.redis.eval(
      WRITE,
      1,
      this.keyOf(id),
      ...[
        this.prefix,
        this.usageOf(accountOf(task)),
        id,
        replaced?.stamp ?? '',
        text,
        sizeOfTask(task, text),
      ],
      ...[Date.now(), expiresAt, AUDIT_GRACE_MS],
      ...[holder, replaced?.holder ?? holder, revisionOf(task), String(phase === 'ended')],
      this.callerBytes,
      ...(quota ? [quota.perCaller, quota.totalBytes] : []),
    );
    if (verdict === 'written' || verdict === 'stale') return verdict === 'written';
    throw new QuotaExceeded(verdict as keyof Quota);
  }

  async unlist({ id, holder, expiresAt }: Task): Promise<void> {
    await Promise.all([
      this.redis.pexpire(this.keyOf(id), Math.max(1, expiresAt - Date.now())),
      this.redis.hdel(`${this.prefix}:listed:${holder}`, id),
    ]);
  }

  async allowEviction(task: Task, at: number): Promise<void> {
    const usages = [this.usageOf(accountOf(task)), this.usageOf(undefined)];
    await this.redis.eval(ALLOW_EVICTION, 0, task.id, at, ...usages);
  }

  async evict(account?: string): Promise<boolean> {
    const evictable = `${this.usageOf(account)}:evictable`;
    const [id] = await this.redis.zrangebyscore(evictable, 0, Date.now(), 'LIMIT', 0, 1);
    if (!id) return false;
    const text = await this.redis.get(this.keyOf(id));
    const usages = [account ?? (text ? accountOf(parseTask(text)) : undefined), undefined];
    await Promise.all([
      this.redis.del(this.keyOf(id)),
      this.redis.zrem(evictable, id),
      // As if it had expired, so that the next write takes it out of the sums.
      ...usages.map((one) => this.redis.zadd(`${this.usageOf(one)}:kept`, 'XX', 0, id)),
    ]);
    return true;
  }

  private keyOf(id: string): string {
    return `${this.prefix}:task:${id}`;
  }

  private usageOf(account: string | undefined): string {
    return account === undefined ? `${this.prefix}:all` : `${this.prefix}:caller:${account}`;
  }
}
