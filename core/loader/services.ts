// Starts, health-checks and disposes of the services that a container has constructed.
import type { Logger } from 'pino';
import type { Token } from '../authoring/injection.js';
import { messageOf } from '../diagnostics/location.js';
import { within } from '../time/deadline.js';
import { nameOf } from './dependencies.js';

const HEALTH_MS = 5000;

interface Service {
  readonly token: Token;
  value: { init?: unknown; dispose?: unknown; health?: unknown } | undefined;
  isStarted?: boolean;
}

/** A reference count for each started service. A module-level object is shared by the plugins before and after a reload. */
const references = new WeakMap<object, number>();

/** Runs the lifecycle of one container's services: `init()` in order of construction, `health()`, `dispose()` in reverse. */
export class Services {
  isStopped = false;
  private readonly made: Service[] = [];
  private readonly values = new Set<unknown>();
  /** How many of them have started. */
  private started = 0;
  private starting: Promise<void> | undefined;
  private hasFailed = false;

  constructor(private readonly log: Logger) {}

  add(token: Token, value: unknown): Service {
    const service = { token, value: value as Service['value'] };
    this.made.push(service);
    this.values.add(value);
    return service;
  }

  holds(value: unknown): boolean {
    return this.values.has(value);
  }

  /** Starts those that were made since the last time. Plugins that start together share the wait. */
  async initialize(): Promise<void> {
    while (this.started < this.made.length) {
      this.starting ??= this.startNext().then(() => {
        this.starting = undefined;
      });
      await this.starting;
    }
  }

  /** Marks the start as failed, and returns the service that was starting. It is disposed of only if its `init()` ends. */
  abandonStart(): Token | undefined {
    this.hasFailed = true;
    return this.starting && this.made[this.started]?.token;
  }

  /** The error of the first unhealthy service, or `undefined` if all are healthy. */
  async health(): Promise<string | undefined> {
    const reasons = this.made.slice(0, this.started).map(async ({ token, value }) => {
      if (typeof value?.health !== 'function') return undefined;
      const late = () =>
        Promise.reject(new Error(`${nameOf(token)} took over ${HEALTH_MS} ms to tell its health.`));
      try {
        await within(HEALTH_MS, value.health(), late);
        return undefined;
      } catch (error) {
        return messageOf(error);
      }
    });
    return (await Promise.all(reasons)).find((reason) => reason !== undefined);
  }

  /** One service's failure does not hold up the next. */
  async stop(timeoutMs: number): Promise<void> {
    this.isStopped = true;
    const made = this.made.splice(0);
    const running = made.slice(0, this.hasFailed ? this.started : undefined);
    // An `init()` that was given up on may still succeed, and what it opens would stay open after each retry.
    const late = this.hasFailed && made[this.started];
    if (late) this.starting?.then(() => this.dispose(late, timeoutMs)).catch(() => {});
    for (const service of running.reverse()) await this.dispose(service, timeoutMs);
  }

  private async dispose({ token, value, isStarted }: Service, timeoutMs: number): Promise<void> {
    if (typeof value?.dispose !== 'function') return;
    if (isStarted) references.set(value, (references.get(value) ?? 1) - 1);
    if (references.get(value)) return;
    try {
      await within(timeoutMs, value.dispose(), () =>
        this.log.warn(`${nameOf(token)} was not disposed in time`),
      );
    } catch (err) {
      this.log.error({ err }, `${nameOf(token)} failed to dispose`);
    }
  }

  private async startNext(): Promise<void> {
    const next = this.made[this.started] as Service;
    if (next.value instanceof Promise) {
      next.value = await next.value;
      this.values.add(next.value);
    }
    const { value } = next;
    if (typeof value?.init === 'function' && !references.get(value)) await value.init();
    if (typeof value?.dispose === 'function') references.set(value, (references.get(value) ?? 0) + 1);
    next.isStarted = true;
    this.started++;
  }
}
