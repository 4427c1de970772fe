// The background work of a host with tasks: renews its lease, follows other hosts' changes, and takes over from dead hosts.
import type { Logger } from 'pino';
import { isDead, LEASE_MS } from './leases.js';
import { revisionOf, type Task } from './record.js';
import type { TaskRepository } from './repository.js';
import type { Lease } from './store.js';
import { failed, interrupted } from './transitions.js';

const POLL_MS = 500;
const RENEW_MS = 2000;

export class Monitor {
  /** Since when the lease has been renewed without a break. `undefined` while the store fails. */
  private renewedSince: number | undefined;
  private renewedAt = -Infinity;
  private rollbacks = 0;
  private hasWarned = false;
  private timer: NodeJS.Timeout | undefined;
  private isStopped = false;
  /** By name. Each job runs by itself, so that taking over a long queue does not delay the lease. */
  private readonly jobs = new Map<string, Promise<void>>();

  constructor(
    private readonly tasks: TaskRepository,
    private readonly log: Logger,
  ) {}

  get isStoreUp(): boolean {
    return this.renewedSince !== undefined && this.tasks.store.isConnected !== false;
  }

  /** Resolves after the first round, whether or not the store answers. `onTick` is called at every later one. */
  async start(onTick: () => void): Promise<void> {
    await this.run('renew');
    await this.run('takeOver');
    this.timer = setInterval(() => {
      onTick();
      if (!this.isStoreUp || performance.now() - this.renewedAt > RENEW_MS)
        void this.run('renew').then(() => this.run('sweep'));
      void this.run('reconcile');
      void this.run('restore');
      void this.run('takeOver');
    }, POLL_MS).unref();
  }

  /** From now on it takes over no task. It still renews the lease, for the runs that are finishing. */
  stopTakingOver(): void {
    this.isStopped = true;
  }

  async stop(): Promise<void> {
    clearInterval(this.timer);
    await Promise.all(this.jobs.values());
  }

  private run(name: 'renew' | 'sweep' | 'reconcile' | 'restore' | 'takeOver'): Promise<void> {
    const job =
      this.jobs.get(name) ??
      this[name]()
        .catch((error: Error) => {
          // Other hosts may be cut off too, so their silence until now proves nothing.
          this.renewedSince = undefined;
          const reason = error.message.slice(0, 200);
          if (!this.hasWarned)
            this.log.warn({ reason }, 'the store of tasks is unavailable; no new task is started');
          this.hasWarned = true;
        })
        .finally(() => this.jobs.delete(name));
    this.jobs.set(name, job);
    return job;
  }

  private async renew(): Promise<void> {
    await this.tasks.store.renewLease();
    const now = performance.now();
    if (this.isStoreUp) this.hasWarned = false;
    if (!this.isStoreUp || now - this.renewedAt > LEASE_MS) this.renewedSince = now;
    this.renewedAt = now;
  }

  /** A failure here leaves the store usable, and the next sweep tries again. */
  private async sweep(): Promise<void> {
    try {
      while (!this.isStopped && (await this.tasks.store.removeExpired?.()));
    } catch (err) {
      this.log.debug({ err }, 'expired tasks were not deleted');
    }
  }

  private async restore(): Promise<void> {
    const { rollbacks = 0 } = this.tasks.store;
    if (rollbacks !== this.rollbacks) await this.tasks.restoreRecent();
    this.rollbacks = rollbacks;
  }

  /** Looks at each of this host's tasks that has expired, or that the store has in another revision than the host. */
  private async reconcile(): Promise<void> {
    const { tasks } = this;
    const listed = await tasks.store.listedUnder(tasks.self);
    for (const id of new Set([...listed.keys(), ...tasks.held.keys()])) {
      const held = tasks.held.get(id);
      if (held && revisionOf(held) === listed.get(id) && held.expiresAt > Date.now()) continue;
      await tasks.updateOpen(id, (task) => (task.holder === tasks.self ? expired(task) : undefined));
    }
  }

  private async takeOver(): Promise<void> {
    const { store } = this.tasks;
    if (!this.isStoreUp || this.isStopped) return;
    for (const lease of await store.leases()) {
      // After a stall of its own, this host must renew before it judges others.
      const isCurrent = performance.now() - this.renewedAt < LEASE_MS;
      const watchedMs = isCurrent ? this.renewedAt - (this.renewedSince ?? Infinity) : 0;
      if (!isDead(lease, watchedMs)) continue;
      for (const id of (await store.listedUnder(lease.holder)).keys()) {
        if (this.isStopped) return;
        await this.tasks.update(id, (task) => this.takenOver(task, lease));
      }
      await store.removeHost(lease.holder);
    }
  }

  private takenOver(task: Task, { holder, predatesRestart }: Lease): Task | undefined {
    const { self } = this.tasks;
    if (task.holder !== holder) return undefined;
    // An ended task that is still listed lacks its closing audit line, which its new holder writes.
    if (task.phase === 'ended') return { ...task, holder: self };
    return expired({ ...task, holder: self }) ?? interrupted(task, self, predatesRestart);
  }
}

function expired(task: Task): Task | undefined {
  return task.expiresAt > Date.now() ? undefined : failed(task, 'The task has expired.', 'timeout');
}
