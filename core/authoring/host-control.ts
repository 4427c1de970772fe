// The services with which a plugin sees how the host is doing, reloads it, and adds to its own status.
import type { Kind } from '../model/entry.js';

/** Times are epoch milliseconds. Every text is masked. */
export interface PluginStatus {
  readonly name: string;
  /** What the plugin calls itself, such as `mount` or `openapi`. */
  readonly type: string;
  /** Whether a config key such as `history` turned it on. */
  readonly isBuiltIn: boolean;
  readonly required: boolean;
  readonly state: 'starting' | 'up' | 'down' | 'rejected' | 'disabled';
  /** Set if it is up, serves a remembered listing, and starts at its next call. */
  readonly isIdle?: boolean;
  /** Why it is down, rejected or disabled. */
  readonly reason?: string;
  /** It stays after the plugin has recovered. */
  readonly lastError?: { readonly time: number; readonly message: string };
  /** The last lines that its process wrote, oldest first. */
  readonly stderr: readonly string[];
  /** Whether `stderr` may repeat a call's arguments or result. */
  readonly stderrMayHavePayloads?: boolean;
  /** How many tools it serves. */
  readonly tools: number;
  readonly withheld: readonly {
    readonly kind: Kind | 'instructions';
    readonly name: string;
    /** The first rule that withholds it, such as `lock`. */
    readonly rule: string;
    readonly reason: string;
  }[];
}

export interface ReloadResult {
  readonly time: number;
  readonly ok: boolean;
  readonly error?: string;
  /** Set if it failed, yet `auth` is no longer that of the last good config, as when a key was removed. */
  readonly authChanged?: true;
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

export interface ServedTool {
  readonly tool: string;
  readonly plugin: string;
}

/** Injected to see and reload the running host. It is the same object through reloads. */
export abstract class HostControl {
  abstract readonly configFile: string | undefined;
  /** Resolves once the host serves clients. In `call`, another command or the test kit it never settles. */
  abstract readonly serving: Promise<void>;
  /**
   * Waits until the host has started, so do not await it in `init` or `health`. With `cached`, it runs no health check,
   * and a `state` may be five seconds old. A command that starts no host, such as `check`, has no `sources`.
   */
  abstract status(options?: { readonly cached?: boolean }): Promise<HostStatus>;
  /** For any caller and in any profile. It waits as `status` does, and gives the same array until they may have changed. */
  abstract servedTools(): Promise<readonly ServedTool[]>;
  /** Reads the config again, as SIGHUP does. A failure is a result too, and so is a host that `serve` did not start. */
  abstract reload(): Promise<ReloadResult>;
  /**
   * Opens a port on 127.0.0.1 that serves only this plugin's public routes, until the host stops, and gives its origin.
   * It is for a host on stdio. `auth` does not apply there, so the routes must check their users. Default: a free port.
   */
  abstract serveRoutes(plugin: string, port?: number): Promise<string>;
}

/** Injected to add to this plugin's `PluginStatus`. The host bounds and masks it. Report no caller's data. */
export abstract class Reporter {
  /** In `health()`: whether the answer is for a status, a scrape or a `/ready` that depends on it, and not only for the log. */
  abstract readonly isWatched: boolean;
  /**
   * In `init()`: the start goes on after `init()` has returned, until `done` settles, which it must do in bounded time.
   * Meanwhile the plugin's state is `starting`. Commands wait for it, and so does the host if it is required.
   */
  abstract starting(done: Promise<unknown>): void;
  /** Sets `lastError`, as for a failure that may be over before the next health check. */
  abstract error(message: string): void;
  /** Appends to `stderr`, in pieces of any size. Say if it may repeat a call's arguments or result. */
  abstract output(text: string, mayHavePayloads?: boolean): void;
}
