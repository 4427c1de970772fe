// What a command with `editsConfig` gets from `ctx.config()`.
import type { Finding } from './finding.js';

export interface EditableConfig {
  /** The config, or the one to make. */
  readonly file: string;
  /** What it imports and then itself, as they are written. There are none if it does not exist. */
  readonly layers: readonly { readonly file: string; readonly content: unknown }[];
  /** The clients' files in `mount`, as absolute paths. There are none if that key has a mistake. */
  readonly mounted: readonly string[];
  /** What is served as long as the config has none of `plugins`, `mcpServers`, `mount` and `apis`. */
  readonly defaultPlugins: readonly string[];
  /** Whether a new tool must be accepted with `lock`. */
  readonly isLocked: boolean;
  /** Why the file, as it is now, cannot be read by a host. */
  mistake(): Promise<string | undefined>;
  /**
   * Starts the sources of `part`, such as `{ mcpServers: { time } }`, lists them under the config's rules, and stops
   * them. It fills in placeholders, and ignores the lock. A mistake in `part` is a `StartupError`.
   */
  try(part: object): Promise<TriedPlugin[]>;
}

export interface TriedPlugin {
  readonly name: string;
  /** As the plugin got them. */
  readonly options: unknown;
  /** Why it is down. */
  readonly failure?: string;
  /** Why a host would not start it, as after `disable`. */
  readonly withheld?: string;
  readonly tools: readonly {
    readonly name: string;
    /** As in `InventoryTool`. */
    readonly state: string;
    readonly reason?: string;
    readonly description?: string;
    readonly tokens: number;
  }[];
  readonly findings: readonly Finding[];
}
