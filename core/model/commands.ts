// A command that a plugin adds to the command line.
import type { AuditFields } from './audit-line.js';
import type { DryRun } from './dry-run.js';

export interface CommandOptions {
  /** Its words, such as `freeze` or `keys add`. */
  readonly name: string;
  readonly description: string;
  /** The help text of each argument, under `<needed>`, `[optional]` or `[several...]`. */
  readonly args?: Readonly<Record<string, string>>;
  /** The help text of each flag, under `--switch`, `--name <value>`, `--name <values...>` or, to repeat it, `--name <value>...`. */
  readonly flags?: Readonly<Record<string, string>>;
  /** For its help: what a user would type after `flowforge-mcp`. */
  readonly example?: string;
  /**
   * It takes `--config` as a proposal, and gets `ctx.dryRun`. Its `Store` is that config's explicit one, else that of the
   * config in use, which `--current` may name. What is written to it is dropped.
   */
  readonly dryRun?: boolean;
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
  /** Writes a line of the result to stdout. */
  print(text: string): void;
  /** Writes pieces of a long result to stdout as they are, no faster than they are read. It ends early if the reader does. */
  stream(pieces: AsyncIterable<string>): Promise<void>;
  /** Writes a message to stderr. */
  tell(text: string): void;
}
