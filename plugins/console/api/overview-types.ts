// What the console needs of `history:hosts`, and what the Overview's routes answer. Times are epoch milliseconds.
import type { Timeline, Usage } from './calls-types.js';

export interface Source {
  readonly name: string;
  readonly type: string;
  readonly isBuiltIn: boolean;
  readonly required: boolean;
  readonly state: 'starting' | 'up' | 'down' | 'rejected' | 'disabled';
  readonly isIdle?: boolean;
  readonly reason?: string;
  readonly lastError?: { readonly time: number; readonly message: string };
  /** Empty for someone without `console:payloads`, if it may have them. */
  readonly stderr: readonly string[];
  readonly stderrMayHavePayloads?: boolean;
  readonly tools: number;
  readonly withheld: readonly { readonly kind: string; readonly name: string; readonly reason: string }[];
}

export interface RunningHost {
  readonly id: string;
  readonly name: string;
  readonly hostname: string;
  readonly pid: number;
  readonly isSelf: boolean;
  readonly version: string;
  readonly transport: 'stdio' | 'http';
  readonly startedAt: number;
  readonly sources: readonly Source[];
  readonly lastReload?: {
    readonly time: number;
    readonly ok: boolean;
    readonly error?: string;
    readonly authChanged?: boolean;
    readonly needsRestart: readonly string[];
  };
}

export interface Hosts {
  running(): Promise<readonly RunningHost[]>;
}

/** `GET hosts`. */
export interface HostList {
  readonly hosts: readonly RunningHost[];
  /** Where a client connects, if this host serves MCP over HTTP. */
  readonly endpointUrl?: string;
}

/** `GET overview`. `tools` and `callers` are the busiest few. */
export interface Overview extends Usage {
  readonly timeline: Timeline;
  /** Whether the history has a call from any time. */
  readonly hasCalls: boolean;
}
