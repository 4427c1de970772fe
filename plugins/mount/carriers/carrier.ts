import { DownloadBudget, type Secrets, type Setup } from 'flowforge-mcp';
import type { Json } from '../json.js';
import type { NoAnswer } from '../no-answer.js';
import type { Options } from '../options.js';

const LEAST_MESSAGE_BYTES = 32 * 1024 * 1024;

/** Carries JSON-RPC messages to and from one upstream. */
export interface Carrier {
  readonly kind: 'stdio' | 'http' | 'sse';
  /** Gives the carrier its receiver. It is called once, before anything is sent. */
  start(receiver: Receiver): Promise<void> | void;
  /** Never throws: a request that fails is reported to the receiver. */
  send(message: Json, headers?: Record<string, string>): Promise<void> | void;
  /** Tells it the revision that `initialize` agreed on. */
  agree?(revision: string): void;
  /** Stops reading the answer to a request. */
  abandon?(id: number): void;
  /** The end of what a child wrote for people to read. */
  tail?(): string;
  close(): Promise<void>;
}

export interface Receiver {
  /** `origin` is the request on whose own stream the message came, if the carrier has such streams. */
  receive(message: Json, origin?: number): void;
  /** One request will get no answer. */
  fail(id: number, failure: NoAnswer): void;
  /** No request will get an answer any more. */
  end(failure: NoAnswer): void;
  /** Something went wrong that may or may not mean that the upstream is gone. */
  doubt(): void;
}

/** One mounted server, as the operator set it up. */
export interface Target {
  readonly name: string;
  readonly options: Options;
  /** Where relative paths start from. */
  readonly folder: string;
  readonly secrets: Secrets;
  /** The largest message that is read. */
  readonly messageBytes: number;
  readonly budget: DownloadBudget;
  /** Sends only the entry's headers, and never looks for a stored sign-in. */
  readonly isAnonymous?: boolean;
}

export function targetOf(
  { name, folder, limits }: Pick<Setup, 'name' | 'folder' | 'limits'>,
  options: Options,
  secrets: Secrets,
): Target {
  const messageBytes = Math.max(2 * limits.resultBytes, LEAST_MESSAGE_BYTES);
  return { name, folder, options, secrets, messageBytes, budget: new DownloadBudget(limits.downloadBytes) };
}
