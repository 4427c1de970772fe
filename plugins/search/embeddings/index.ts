// Says how near each tool's meaning is to a query's.
import { setImmediate } from 'node:timers/promises';
import { type CatalogTool, clip, type Logger, type Secrets, type Setup, type Store } from 'flowforge-mcp';
import type { Similarities } from '../merge.js';
import type { EmbeddingOptions } from '../options.js';
import { VectorCache } from './cache.js';
import { type Conventions, conventionsOf } from './conventions.js';
import { Endpoint } from './endpoint.js';
import { LocalModel } from './local-model.js';
import { textsOf } from './texts.js';
import { VectorIndex } from './vector-index.js';
import { dot } from './vectors.js';

export interface Services {
  readonly setup: Pick<Setup, 'folder' | 'signal'>;
  readonly store: Store;
  readonly secrets: Secrets;
  readonly log: Logger;
}

/** Models differ in what they give unrelated texts, from 0 to over 0.7. A query's similarity to these stands for that. */
const NONSENSE = ['qzxv wkjq', 'lorem ipsum', 'sdfgsdfg', 'blorp fnizzle', 'xxyyzz 0987'];
const LONGEST_QUERY = 1000;
const TOOLS_BETWEEN_PAUSES = 250;

export class Embeddings {
  private readonly index: VectorIndex;
  private readonly conventions: Conventions;
  private followed: readonly CatalogTool[] | undefined;

  constructor({ model, url, headers = {} }: EmbeddingOptions, { setup, store, secrets, log }: Services) {
    const embedder = url ? new Endpoint(url, model, headers, secrets) : new LocalModel(model, setup.folder);
    this.index = new VectorIndex(embedder, new VectorCache(store, embedder.id, log), log, setup.signal);
    this.conventions = conventionsOf(model);
  }

  /** Embeds the tools that are new, in the background. Give the same array for as long as nothing in it has changed. */
  follow(tools: readonly CatalogTool[]): void {
    if (tools === this.followed) return;
    this.followed = tools;
    void this.collectTexts(tools);
  }

  /** For each query, its similarity to those of `tools` that have vectors. `undefined` while words must serve alone. */
  async compare(
    queries: readonly string[],
    tools: readonly CatalogTool[],
  ): Promise<Similarities[] | undefined> {
    const texts = queries.map((query) => this.conventions.queryPrefix + clip(query, LONGEST_QUERY));
    const vectors = await this.index.embedQueries(texts);
    return vectors && Promise.all(vectors.map((vector) => this.similarities(vector, tools)));
  }

  private async collectTexts(tools: readonly CatalogTool[]): Promise<void> {
    const texts = [...NONSENSE];
    for (const [count, tool] of tools.entries()) {
      if (count % TOOLS_BETWEEN_PAUSES === 0) await setImmediate();
      if (tools !== this.followed) return;
      const { whole, clauses } = textsOf(tool);
      texts.push(whole, ...clauses);
    }
    this.index.want(new Set(texts.map((text) => this.conventions.toolPrefix + text)));
  }

  private async similarities(query: Float32Array, tools: readonly CatalogTool[]): Promise<Similarities> {
    const cosine = (text: string) => {
      const vector = this.index.get(this.conventions.toolPrefix + text);
      return vector ? dot(query, vector) : Number.NaN;
    };
    const toNonsense = NONSENSE.map(cosine);
    const baseline = Math.max(Math.min(...toNonsense), 0);
    const scaled = (value: number) => Math.max(value - baseline, 0) / Math.max(1 - baseline, 0.01);
    const byTool = new Map<CatalogTool, number>();
    for (const [count, tool] of tools.entries()) {
      if (count % TOOLS_BETWEEN_PAUSES === TOOLS_BETWEEN_PAUSES - 1) await setImmediate();
      const { whole, clauses } = textsOf(tool);
      const value = scaled(0.6 * cosine(whole) + 0.4 * Math.max(...clauses.map(cosine)));
      if (!Number.isNaN(value)) byTool.set(tool, value);
    }
    return { byTool, toNonsense: scaled(Math.max(...toNonsense)) };
  }
}
