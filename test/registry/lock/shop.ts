import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Writable } from 'node:stream';
import { definePlugin, inject, type Publication, Publisher, Service } from 'flowforge-mcp';
import { onTestFinished } from 'vitest';
import { type LockFlags, lock } from '../../../core/cli/lock/index.js';
import { readConfig } from '../../../core/config/read.js';
import { startHost } from '../../../core/host/index.js';
import { connectSecond, startHttp } from '../../support/clients.js';
import { project } from '../../support/process.js';
import { tool as sharedTool } from '../../support/test-host.js';

export const LOCK = 'flowforge.lock.json';

export const tool = (name: string, description = 'Gives one order of the shop.', more = {}) =>
  sharedTool(name, { description, run: () => `ran ${name}`, ...more });

/** A project whose config mounts one server, and that server, which publishes whatever it is told to. */
export async function mountedShop(first: Publication, config = {}, entry = {}) {
  let publisher: Publisher;
  @Service()
  class Upstream {
    constructor(@inject(Publisher) own: Publisher) {
      publisher = own;
      own.publish(first);
    }
  }
  const off = { 'prompt-injection': 'off', 'hidden-text': 'off' } as const;
  const upstream = await startHttp({
    preset: 'essential',
    rules: off,
    plugins: [definePlugin({ name: 'upstream', sources: [Upstream] })],
  });
  const folder = project({
    'config.json': JSON.stringify({
      log: { level: 'silent' },
      transport: 'http',
      http: { port: 0 },
      limits: { shutdownMs: 10 },
      mcpServers: { shop: { url: upstream.url, ...entry } },
      ...config,
    }),
  });
  const file = join(folder, 'config.json');
  return {
    folder,
    upstream,
    publish: (publication: Publication) => publisher.publish(publication),
    configure: (more: object) =>
      writeFileSync(file, JSON.stringify({ ...JSON.parse(readFileSync(file, 'utf8')), ...more })),
    lockText: () => readFileSync(join(folder, LOCK), 'utf8'),

    async lock(names: string[] = [], flags: LockFlags = {}) {
      let report = '';
      const output = new Writable({
        write(chunk, _, done) {
          report += chunk;
          done();
        },
      });
      return { status: await lock(names, { config: file, ...flags }, output), report };
    },

    async serve() {
      const host = await startHost(await readConfig(file));
      onTestFinished(host.close);
      const { url } = await host.listen();
      const client = await connectSecond(url);
      const names = async () => (await (await connectSecond(url)).listTools()).tools.map(({ name }) => name);
      return { client, names, reload: async () => host.reload(await readConfig(file)) };
    },
  };
}
