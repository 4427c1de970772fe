// Keeps a vector for each text that it is given, and embeds queries. After a failure it waits, and tries again.
import { setTimeout as pause } from 'node:timers/promises';
import { clip, type Logger } from 'flowforge-mcp';
import type { VectorCache } from './cache.js';
import type { Embedder } from './embedder.js';
import { normalized } from './vectors.js';

/** Small, since an endpoint may make a query wait for the batch that it is working on. */
const BATCH = 32;
/** Each write to the store waits for the disk. */
const VECTORS_PER_WRITE = 256;
const QUERY_MS = 3000;
const PROBE_MS = 2000;
const FIRST_RETRY_MS = 500;
const LONGEST_RETRY_MS = 60_000;

export class VectorIndex {
  private readonly vectors = new Map<string, Float32Array>();
  private readonly running = new Set<AbortController>();
  private wanted: ReadonlySet<string> = new Set();
  private dimensions: number | undefined;
  /** Once `ready`, it stays so while later texts are embedded. */
  private state: 'starting' | 'ready' | 'failed' = 'starting';
  private isWorking = false;
  private retryMs = FIRST_RETRY_MS;

  constructor(
    private readonly embedder: Embedder,
    private readonly cache: VectorCache,
    private readonly log: Logger,
    private readonly stopped: AbortSignal,
  ) {
    stopped.addEventListener('abort', () => {
      for (const request of this.running) request.abort();
      embedder.stop?.();
    });
    // A model loads, or fails to, before any client comes.
    void this.work();
  }

  get(text: string): Float32Array | undefined {
    return this.vectors.get(text);
  }

  /** Replaces the texts to keep vectors for. The new ones are embedded in the background. */
  want(texts: ReadonlySet<string>): void {
    this.wanted = texts;
    void this.work();
  }

  /** `undefined` while words must serve alone. */
  async embedQueries(queries: readonly string[]): Promise<Float32Array[] | undefined> {
    if (this.state !== 'ready') return undefined;
    try {
      const vectors = await this.embed(queries, QUERY_MS);
      this.retryMs = FIRST_RETRY_MS;
      return vectors;
    } catch (error) {
      this.fail(error);
      void this.work();
      return undefined;
    }
  }

  private async work(): Promise<void> {
    if (this.isWorking) return;
    this.isWorking = true;
    for (let done: ReadonlySet<string> | undefined; done !== this.wanted || this.state === 'failed'; ) {
      if (this.stopped.aborted) return;
      try {
        const before = this.state;
        if (before === 'failed') await this.recover();
        done = this.wanted;
        await this.fill(done);
        if (done.size === 0) this.state = 'starting';
        else if (before !== 'ready') this.becomeReady();
      } catch (error) {
        this.embedder.stop?.();
        this.fail(error);
      }
    }
    this.isWorking = false;
  }

  /** Waits, and then tries one text. If another model now answers under the same name, its size of vector counts. */
  private async recover(): Promise<void> {
    await pause(this.retryMs, undefined, { signal: this.stopped, ref: false });
    this.retryMs = Math.min(2 * this.retryMs, LONGEST_RETRY_MS);
    await this.start();
    // The limit grows with the wait, for an endpoint that loads its model only while a request is open.
    const ms = Math.max(PROBE_MS, this.retryMs);
    const [vector] = normalized(await this.within(ms, (signal) => this.embedder.embed(['test'], signal)));
    if (vector?.length !== this.dimensions) this.vectors.clear();
    this.dimensions = vector?.length;
  }

  private async fill(wanted: ReadonlySet<string>): Promise<void> {
    const missing = () => [...wanted].filter((text) => !this.vectors.has(text));
    for (const text of this.vectors.keys()) if (!wanted.has(text)) this.vectors.delete(text);
    for (const [text, vector] of await this.cache.read(missing())) {
      this.dimensions ??= vector.length;
      if (vector.length === this.dimensions) this.vectors.set(text, vector);
    }
    await this.start();

    const texts = missing();
    const unsaved = new Map<string, Float32Array>();
    try {
      for (let start = 0; start < texts.length; start += BATCH) {
        const batch = texts.slice(start, start + BATCH);
        for (const [index, vector] of (await this.embed(batch, this.embedder.batchMs)).entries()) {
          for (const kept of [this.vectors, unsaved]) kept.set(batch[index] as string, vector);
        }
        this.retryMs = FIRST_RETRY_MS;
        if (unsaved.size < VECTORS_PER_WRITE) continue;
        await this.cache.write(unsaved);
        unsaved.clear();
      }
    } finally {
      if (unsaved.size > 0) await this.cache.write(unsaved);
    }
    if (texts.length > 0) await this.cache.trim(wanted.size);
  }

  private start(): Promise<void> {
    return this.within(this.embedder.batchMs, async (signal) => this.embedder.start?.(signal));
  }

  private async embed(texts: readonly string[], ms: number): Promise<Float32Array[]> {
    const vectors = normalized(await this.within(ms, (signal) => this.embedder.embed(texts, signal)));
    const size = vectors[0]?.length;
    this.dimensions ??= size;
    if (size !== this.dimensions)
      throw new Error(`a vector has ${size} dimensions, and the earlier ones have ${this.dimensions}`);
    return vectors;
  }

  private async within<T>(ms: number, work: (signal: AbortSignal) => Promise<T>): Promise<T> {
    this.stopped.throwIfAborted();
    const controller = new AbortController();
    const abort = () => controller.abort(new Error(`there was no answer within ${ms / 1000} s`));
    const timer = setTimeout(abort, ms);
    // Only a caller who waits keeps the process alive.
    if (ms !== QUERY_MS) timer.unref();
    this.running.add(controller);
    try {
      return await work(controller.signal);
    } finally {
      clearTimeout(timer);
      this.running.delete(controller);
    }
  }

  private becomeReady(): void {
    this.state = 'ready';
    this.log.info({ vectors: this.vectors.size }, 'search by meaning is ready');
  }

  private fail(error: unknown): void {
    if (this.stopped.aborted) return;
    const level = this.state === 'failed' ? 'debug' : 'warn';
    this.state = 'failed';
    this.log[level](
      `Search uses words alone until search.embeddings works: ${clip((error as Error).message, 600)}`,
    );
  }
}
