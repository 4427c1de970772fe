// The service with which a plugin sees how the host is doing, and reloads it.
import type { Kind } from '../model/entry.js';

/** Times are epoch milliseconds. Every text is masked. */
export interface PluginStatus {
  readonly name: string;
  /** What the plugin calls itself, such as `mount` or `openapi`. */
  readonly type: string;
  /** Whether a config key such as `history` turned it on. */
  readonly isBuiltIn: boolean;
  readonly required: boolean;
  readonly state: 'starting' | 'up' | 'down' | 'rejected';
  /** Why it is down or rejected. */
  readonly reason?: string;
  /** It stays after the plugin has recovered. */
  readonly lastError?: { readonly time: number; readonly message: string };
  /** The last lines that its process wrote, oldest first. */
  readonly stderr: readonly string[];
  /** How many tools it serves. */
  readonly tools: number;
  readonly withheld: readonly {
    readonly kind: Kind | 'instructions';
    readonly name: string;
    readonly reason: string;
  }[];
}

export interface ReloadResult {
  readonly time: number;
  readonly ok: boolean;
  readonly error?: string;
  /** The changed settings that only a restart takes. */
  readonly needsRestart: readonly string[];
}

export interface HostStatus {
  readonly name: string;
  /** Of flowforge-mcp. */
  readonly version: string;
  readonly transport: 'stdio' | 'http';
  /** The MCP endpoint, over HTTP. */
  readonly url?: string;
  readonly configFile?: string;
  readonly startedAt: number;
  readonly sources: readonly PluginStatus[];
  readonly lastReload?: ReloadResult;
}

/** Injected to see and reload the running host. It is the same object through reloads. */
export abstract class HostControl {
  /** Waits until the host has started, so do not await it in `init`. */
  abstract status(): Promise<HostStatus>;
  /** Reads the config again, as SIGHUP does. A failure is a result too. */
  abstract reload(): Promise<ReloadResult>;
}
