// What the store says of the hosts that use it.
import type { HostStatus } from 'flowforge-mcp';

export interface RunningHost extends HostStatus {
  readonly id: string;
  readonly hostname: string;
  readonly pid: number;
  /** When it last wrote this, in epoch milliseconds. */
  readonly seenAt: number;
  /** Whether it is the process that asks. */
  readonly isSelf: boolean;
}

/** Exported to other plugins under the token `history:hosts`. */
export interface HostQueries {
  running(): Promise<RunningHost[]>;
  /** The tools that hosts last served, even if none is running now. `undefined` if no host has run. */
  servedTools(): Promise<{ readonly tool: string; readonly plugin: string }[] | undefined>;
}
