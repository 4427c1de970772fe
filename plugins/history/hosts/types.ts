// What the store says of the hosts that use it.
import type { HostStatus, PluginStatus, ServedTool } from 'flowforge-mcp';

export interface SourceRecord extends PluginStatus {
  /** How many more are withheld than a record has room for. */
  readonly moreWithheld?: number;
}

/** What a host writes about itself. */
export interface HostRecord extends HostStatus {
  readonly hostname: string;
  readonly pid: number;
  readonly sources: readonly SourceRecord[];
}

export interface RunningHost extends HostRecord {
  readonly id: string;
  /** When it last wrote this, in epoch milliseconds. */
  readonly seenAt: number;
  /** Whether it is the process that asks. */
  readonly isSelf: boolean;
  /** Whether it was started with the config file of the process that asks. */
  readonly hasSameConfig: boolean;
}

/** Gets a request's JSON input, and gives a JSON answer. */
export type RequestHandler = (input: unknown) => unknown;

/** `error` says why there is no `value`: the handler threw, or the host has none, has stopped or is too late. */
export type HostAnswer =
  | { readonly host: RunningHost; readonly value: unknown; readonly error?: undefined }
  | { readonly host: RunningHost; readonly value?: undefined; readonly error: string };

/** Exported to other plugins under the token `history:hosts`. */
export interface HostQueries {
  /** Every host on the store, the oldest first. In a host, its own comes before them, even if the store is down. */
  running(): Promise<RunningHost[]>;
  /** As `running`, for a command. If this config has no host, it waits for one that has yet to write its record. */
  find(): Promise<RunningHost[]>;
  /** The tools that hosts last served, even if none is running now. `undefined` if no host has run. */
  servedTools(): Promise<readonly ServedTool[] | undefined>;
  /** Answers this host's requests of one kind, until `signal` aborts. */
  handle(kind: string, handler: RequestHandler, signal: AbortSignal): void;
  /** Sends each host a request. The input and the answers pass through the store unencrypted. */
  ask(hosts: readonly RunningHost[], kind: string, input: unknown, timeoutMs: number): Promise<HostAnswer[]>;
}
