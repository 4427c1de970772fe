// What turns texts into vectors: a local model, or an endpoint.

export interface Embedder {
  /** Two embedders with the same id give the same vectors. */
  readonly id: string;
  /** The time limit for a batch of tools. The first may have to wait for the model to load. */
  readonly batchMs: number;
  /** One vector for each text, in order. It rejects once `signal` aborts. */
  embed(texts: readonly string[], signal: AbortSignal): Promise<ArrayLike<number>[]>;
  /** Gets ready for `embed`, so that a query need not wait for it. */
  start?(signal: AbortSignal): Promise<void>;
  /** Frees what it holds. It can be used again. */
  stop?(): void;
}
