// Gives the search benchmark the product's ranking over any tools, and the tools of an OpenAPI document.
import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { resolve } from 'node:path';
import {
  Catalog,
  type CatalogTool,
  type Context,
  inject,
  type Logger,
  Secrets,
  Store,
  Tool,
} from 'flowforge-mcp';
import { createTestHost, type TestHostOptions } from 'flowforge-mcp/testing';
import { optionsSchema } from '../../plugins/search/options.js';
import { Ranking } from '../../plugins/search/ranking.js';
import { Searchable } from '../../plugins/search/searchable.js';

/** The plugin's name, and so the prefix, of a document's tools. */
export const API = 'api';

/** A host's tools and store, as a plugin gets them. */
async function inspect(options: TestHostOptions) {
  let found: { tools: CatalogTool[]; store: Store } | undefined;
  @Tool({ name: 'inspect', description: 'Gives the benchmark the tools and the store of this host.' })
  class Inspect {
    constructor(
      @inject(Catalog) private readonly catalog: Catalog,
      @inject(Store) private readonly store: Store,
    ) {}

    run(ctx: Context) {
      found = { tools: this.catalog.all(ctx).filter(({ plugin }) => plugin === API), store: this.store };
      return 'Done.';
    }
  }
  const host = await createTestHost({ ...options, plugins: [{ use: [Inspect], preset: 'essential' }] });
  await host.call('inspect');
  return { ...(found as NonNullable<typeof found>), close: host.close };
}

export async function toolsOfDocument(spec: string): Promise<CatalogTool[]> {
  // Nothing is called, but the document's own server is never the base URL.
  const server = createServer((_, response) => response.writeHead(404).end()).listen(0, '127.0.0.1');
  await once(server, 'listening');
  const baseUrl = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  const apis = { [API]: { spec: resolve(spec), baseUrl, required: true } };
  const { tools, close } = await inspect({ apis, search: true, limits: { loadMs: 120_000 } });
  await close();
  server.close();
  return tools;
}

/** Resolves once all of `first` is embedded. `embeddings` is as in a config. */
export async function openRanking(
  first: readonly CatalogTool[],
  embeddings: unknown,
  folder: string,
  store?: string,
) {
  const host = await inspect(store ? { store: resolve(store) } : {});
  const stopping = new AbortController();
  let [tools, listings] = [first, first.map(({ listing }) => listing)];
  const catalog = { all: () => tools, list: () => listings } as unknown as Catalog;
  const setup = { folder: resolve(folder), signal: stopping.signal };
  const ctx = {} as Context;
  let onReady = () => {};
  const ready = new Promise<void>((done) => {
    onReady = done;
  });
  // Figures from a search that fell back to words would be wrong.
  const warn = (message: string) => {
    console.error(message);
    process.exit(1);
  };
  const log = { info: onReady, warn, debug() {} } as unknown as Logger;
  const options = optionsSchema.parse({ embeddings });
  const ranking = new Ranking(
    new Searchable(catalog),
    options,
    setup as never,
    host.store,
    new Secrets(),
    log,
  );
  // A model does not keep the process alive.
  const alive = setInterval(() => {}, 60_000);
  await ranking.start();
  ranking.prepare(ctx);
  if (embeddings) await ready;
  return {
    search: (query: string, limit: number) => ranking.search(ctx, [query], limit),
    publish(next: readonly CatalogTool[]) {
      [tools, listings] = [next, next.map(({ listing }) => listing)];
    },
    async close() {
      clearInterval(alive);
      stopping.abort();
      await host.close();
    },
  };
}
