// Gives a test the `Store` that a plugin would be injected with.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { fileURLToPath } from 'node:url';
import { definePlugin, inject, Service, Store } from 'flowforge-mcp';
import type { TestHostOptions } from 'flowforge-mcp/testing';
import { onTestFinished } from 'vitest';
import { testHost } from '../support/test-host.js';

export type Settings = Pick<TestHostOptions, 'store' | 'storeKey' | 'log'>;

export const KEY = 'the-right-key-0123456789-0123456789';

/** A plugin named `name`, and the store of each of its instances. */
export function storingPlugin(name: string) {
  const stores: Store[] = [];
  @Service()
  class Keeper {
    constructor(@inject(Store) store: Store) {
      stores.push(store);
    }
  }
  return { plugin: definePlugin({ name, sources: [Keeper] }), stores };
}

/** Starts a host of its own, with connections of its own. */
export async function open(settings: Settings = {}, name = 'shop') {
  const { plugin, stores } = storingPlugin(name);
  const { close } = await testHost({ ...settings, plugins: [plugin] });
  return Object.assign(stores[0], { close });
}

/** Runs one of worker.mjs's jobs in another process. `limit` is the argument of a `ulimit` for it. */
export function worker(job: string, settings: Settings, limit = '-f unlimited') {
  const file = fileURLToPath(new URL('worker.mjs', import.meta.url));
  const command = [process.execPath, file, job, JSON.stringify(settings)];
  const child = spawn('sh', ['-c', `ulimit ${limit}; exec "$@"`, 'sh', ...command], {
    stdio: ['pipe', 'pipe', 'inherit'],
  });
  onTestFinished(() => void child.kill('SIGKILL'));
  let output = '';
  child.stdout.setEncoding('utf8').on('data', (text) => (output += text));
  const lines = () =>
    output
      .split('\n')
      .slice(0, -1)
      .map((line) => JSON.parse(line));
  const ended = once(child, 'close').then(lines);
  return { child, lines, ended };
}
