// A command that a plugin adds to the command line.

import type { AuditFields } from './audit-line.js';
import type { DryRun } from './dry-run.js';
import type { EditableConfig } from './editable-config.js';
import type { JsonObject } from './json.js';

export interface CommandOptions {
  /** Its words, such as `freeze` or `keys add`. */
  readonly name: string;
  readonly description: string;
  /** The help text of each argument, under `<needed>`, `[optional]` or `[several...]`. */
  readonly args?: Readonly<Record<string, string>>;
  /** The help text of each flag, under `--switch`, `-n, --name <value>`, `--name <values...>` or, to repeat it, `--name <value>...`. */
  readonly flags?: Readonly<Record<string, string>>;
  /** For its help: what a user would type after `flowforge-mcp`. */
  readonly example?: string | readonly string[];
  /** For help: what the commands that differ only in their last word are for. One of them gives it. */
  readonly group?: string;
  /**
   * It takes `--config` as a proposal, and gets `ctx.dryRun`. Its `Store` is that config's explicit one, else that of the
   * config in use, which `--current` may name. What is written to it is dropped.
   */
  readonly dryRun?: boolean;
  /** It also takes every flag of `serve`, which `ctx.serving` then follows. */
  readonly serveFlags?: boolean;
  /** It gets `ctx.config`, with which it can try an entry. A built-in one runs even if the config is missing or has a mistake. */
  readonly editsConfig?: boolean;
}

/** What a command's `run` gets. */
export interface CommandContext<Input = Readonly<Record<string, string | string[] | boolean | undefined>>> {
  /** The arguments and flags by name. `--dry-run` is `dryRun`. */
  readonly input: Input;
  /** The system's name for the user who runs the command. */
  readonly user: string;
  /** Writes one audit line with these fields, and with `user` as its `caller`. Call it once the change is made, or has failed. */
  audit(fields: AuditFields, outcome?: 'ok' | 'error'): void;
  /** Only with `dryRun`: starts the config's sources, to judge calls. They stop when the command ends. */
  dryRun(): Promise<DryRun>;
  /** The host that `serve` would run. It starts nothing, and reads the config again each time. */
  serving(): Promise<Serving>;
  /** Only with `editsConfig`: the config's files, and a way to try an entry. */
  config(): Promise<EditableConfig>;
  /** Writes a line of the result to stdout. */
  print(text: string): void;
  /** Writes pieces of a long result to stdout as they are, no faster than they are read. It ends early if the reader does. */
  stream(pieces: AsyncIterable<string>): Promise<void>;
  /** Writes a message to stderr. */
  tell(text: string): void;
}

/** How to start or reach a host. */
export interface Serving {
  /** The config's `name`. */
  readonly name: string;
  /** With `editsConfig`, it may not exist yet. */
  readonly configFile?: string;
  readonly profile?: string;
  readonly transport: 'stdio' | 'http';
  /** With `args`, it starts the host from any folder: every path is absolute. */
  readonly command: string;
  /** The host's script, `serve`, and the flags. */
  readonly args: readonly string[];
  /** The variables that give the host the same default store as this command. */
  readonly env: Readonly<Record<string, string>>;
  /** Its main MCP endpoint over HTTP, unless the port changes at every start. */
  readonly endpointUrl?: string;
  /** What a client must be given, unless it needs nothing or signs in by itself. Without `header`, it is a bearer token. */
  readonly credential?: { readonly kind: 'key' | 'token'; readonly header?: string };
  /** The files and folders that the config's `plugins` find now. */
  pluginPaths(): string[];
  /** These keys of the config, with their placeholders filled in and absolute paths in `mount`. */
  readonly sources: {
    readonly mcpServers: Readonly<Record<string, JsonObject>>;
    readonly mount: readonly string[];
    readonly apis: Readonly<Record<string, JsonObject>>;
  };
}
