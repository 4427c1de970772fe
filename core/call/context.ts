import type { LoggingLevel, Progress } from '@modelcontextprotocol/server';
import type { Logger } from 'pino';
import type { Item } from '../catalog/item.js';
import type { Caller } from '../model/caller.js';
import type { Abilities, Context, TokenInfo } from '../model/context.js';
import { Questions, type Transcript } from './questions.js';

/** The other end of a call, whatever the transport. */
export interface Peer {
  readonly caller: Caller | undefined;
  /** Aborts when the client cancels or goes. */
  readonly signal: AbortSignal;
  headers(): Readonly<Record<string, string>>;
  abilities(): Abilities;
  sendProgress(progress: Progress): void;
  sendLog(level: LoggingLevel, data: unknown): void;
}

/** What the earlier runs of a call hand on to the next. */
export interface History {
  readonly transcript: Transcript;
  readonly progress?: number;
}

/** One run's `Context`. Most runs use little of it, so its parts are made on first use. */
export class RunContext implements Context {
  #controller: AbortController | undefined;
  #questions: Questions | undefined;
  #log: Logger | undefined;
  #headers: Readonly<Record<string, string>> | undefined;
  #progress: number | undefined;
  #ended = false;
  readonly #item: Item;
  readonly #peer: Peer;
  readonly #transcript: Transcript | undefined;

  constructor(item: Item, peer: Peer, history?: History) {
    this.#item = item;
    this.#peer = peer;
    this.#transcript = history?.transcript;
    this.#progress = history?.progress;
  }

  get signal(): AbortSignal {
    this.#controller ??= new AbortController();
    return this.#controller.signal;
  }

  get log(): Logger {
    this.#log ??= this.#item.owner.log.child({ [this.#item.kind]: this.#item.name });
    return this.#log;
  }

  get headers(): Readonly<Record<string, string>> {
    this.#headers ??= this.#peer.headers();
    return this.#headers;
  }

  get tokenInfo(): TokenInfo | undefined {
    return this.#peer.caller?.tokenInfo;
  }

  get can(): Abilities {
    return this.#peer.abilities();
  }

  // Arrow functions, so that `run({ confirm, progress })` works.
  progress: Context['progress'] = (progress, total, message) => {
    if (this.#ended || !Number.isFinite(progress) || progress <= (this.#progress ?? -Infinity)) return;
    this.#progress = progress;
    // JSON would turn NaN or Infinity into null, and clients drop such a report.
    this.#peer.sendProgress({ progress, total: Number.isFinite(total) ? total : undefined, message });
  };

  notify: Context['notify'] = (level, data) => {
    if (!this.#ended) this.#peer.sendLog(level, data ?? null);
  };

  confirm: Context['confirm'] = (...args) => this.#asking().confirm(...args);
  elicit: Context['elicit'] = (...args) => this.#asking().elicit(...args);
  sample: Context['sample'] = (...args) => this.#asking().sample(...args);
  roots: Context['roots'] = (...args) => this.#asking().roots(...args);

  #asking(): Questions {
    this.#questions ??= new Questions(this.#transcript);
    return this.#questions;
  }

  // Static, to keep them off the object that plugins hold.

  static abort(ctx: RunContext, reason: unknown): void {
    ctx.#controller ??= new AbortController();
    ctx.#ended = true;
    ctx.#controller.abort(reason);
  }

  /** Silences the run, and gives what it leaves for another round. */
  static end(ctx: RunContext): { questions: Questions | undefined; progress: number | undefined } {
    ctx.#ended = true;
    return { questions: ctx.#questions, progress: ctx.#progress };
  }
}
