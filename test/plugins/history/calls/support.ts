// A recorder and its queries on a store, without a host, and lines to fill it with.
import { randomUUID } from 'node:crypto';
import type { AuditDetails, AuditLine, Logger, Store } from 'flowforge-mcp';
import { onTestFinished, vi } from 'vitest';
import { CallHistory } from '../../../../plugins/history/calls/history.js';
import { pruneStep, type Retention } from '../../../../plugins/history/calls/prune.js';
import { Recorder } from '../../../../plugins/history/calls/recorder.js';
import { callTables } from '../../../../plugins/history/calls/schema.js';
import { type Options, optionsSchema } from '../../../../plugins/history/options.js';

export const HOUR = 3_600_000;
export const DAY = 24 * HOUR;
export const SHUTDOWN_MS = 60_000;

export function line(more: Partial<AuditLine> = {}): AuditLine {
  return {
    time: Date.now(),
    requestId: randomUUID(),
    caller: 'ci',
    method: 'tools/call',
    plugin: 'shop',
    tool: 'shop_list',
    outcome: 'ok',
    durationMs: 10,
    ...more,
  };
}

/** A line that reached nothing. */
export function refusal(more: Partial<AuditLine> = {}): AuditLine {
  return line({
    caller: 'anonymous',
    tool: undefined,
    plugin: undefined,
    outcome: 'unauthenticated',
    ...more,
  });
}

export function person(name: string): AuditDetails {
  return { caller: { id: name, isKey: false, name, scopes: ['shop'], claims: {} } as never };
}

/** The recorder writes only at `flush`, until the test calls `start`. */
export function historyOn(store: Store, given: Partial<Options> = {}) {
  const options = { ...optionsSchema.parse({}), ...given };
  const log = { info: vi.fn(), error: vi.fn() };
  const recorder = new Recorder(store, log as unknown as Logger);
  return {
    log,
    recorder,
    history: new CallHistory(store, options, recorder),
    async add(...lines: (AuditLine | [AuditLine, AuditDetails])[]) {
      for (const one of lines) Array.isArray(one) ? recorder.add(...(one as [AuditLine])) : recorder.add(one);
      await recorder.flush();
    },
    async prune(retention: Partial<Retention> = {}) {
      while (await pruneStep(callTables(store), { ...options, ...retention }));
    },
    start() {
      recorder.open(options, true);
      onTestFinished(() => recorder.close(options, SHUTDOWN_MS));
      return options;
    },
  };
}

export async function all<T>(items: AsyncIterable<T>): Promise<T[]> {
  const list: T[] = [];
  for await (const item of items) list.push(item);
  return list;
}
