// The commands `enable` and `disabled`, and what `disable` shares with them.
import {
  Command,
  type CommandContext,
  formatTable,
  formatTime,
  inject,
  LOGGER,
  type Logger,
  requireSharedStore,
  Store,
  usageError,
} from 'flowforge-mcp';
import { enable } from './changes.js';
import { keepCopy } from './disabled-list.js';
import { patternOf, quoted } from './patterns.js';
import { disabledTables, type Pattern, selectDisabled } from './table.js';

export const GLOB: Record<string, string> = {
  '<glob>': "a server's name, a tool's, or a glob of tools as in policies; quote it",
};
export const FOLLOW = 'Running hosts follow within five seconds.';

/** As much of `setup:switches` as the commands need. */
export interface Switches {
  isOff(server: string): Promise<boolean>;
  enable(server: string): Promise<{ isDone: boolean; message: string } | undefined>;
}

export type Globbed = CommandContext<{ glob: string; server?: boolean }>;

@Command({
  name: 'enable',
  description: 'Serve disabled tools, or a disabled server, again.',
  args: GLOB,
  example: "enable 'crm_delete_*'",
})
export class Enable {
  constructor(
    @inject(Store) private readonly store: Store,
    @inject(LOGGER) private readonly log: Logger,
    @inject('setup:switches', { optional: true }) private readonly switches: Switches | undefined,
  ) {}

  async run(ctx: Globbed): Promise<number> {
    const pattern = argumentOf(ctx, this.store);
    const { lifted, left } = await enable(this.store, pattern);
    if (lifted.length > 0) {
      ctx.audit({ target: pattern.pattern });
      ctx.tell(`Enabled ${quoted(lifted)}. ${FOLLOW}`);
      await keepCopy(this.store, left, this.log);
    }
    const inFile = await this.switches?.enable(pattern.pattern).catch((error) => {
      // An unreadable file must not fail what is done already.
      if (lifted.length === 0) throw error;
    });
    if (inFile) {
      if (inFile.isDone) ctx.audit({ target: pattern.pattern });
      ctx.tell(inFile.message);
      return inFile.isDone ? 0 : 1;
    }
    if (lifted.length === 0)
      ctx.tell(`${quoted([pattern])} was not disabled${left.length > 0 ? ' in those words' : ''}.`);
    if (left.length > 0) ctx.tell(`Still disabled: ${quoted(left)}.`);
    const server = left.find((row) => row.kind === 'plugin' && pattern.pattern.startsWith(`${row.pattern}_`));
    if (server) ctx.tell(`Its whole server is off. Run: flowforge-mcp enable ${quoted([server])}`);
    // A server or another glob may cover some of its tools, or their former names.
    return lifted.length === 0 && left.some(({ kind }) => kind !== 'name') ? 1 : 0;
  }
}

@Command({
  name: 'disabled',
  description: 'Show the tools, globs and servers that are disabled.',
  flags: { '--json': 'print them as JSON' },
})
export class ListDisabled {
  constructor(@inject(Store) private readonly store: Store) {}

  async run({ input, print, tell }: CommandContext<{ json?: boolean }>): Promise<void> {
    requireReachable(this.store);
    const rows = (await disabledTables(this.store).read(selectDisabled)).map((row) => ({
      glob: row.pattern,
      ...(row.kind === 'plugin' && { server: true }),
      by: row.disabled_by,
      disabledAt: String(formatTime(row.disabled_at)),
    }));
    const cells = rows.map((row) => [`${row.glob}${row.server ? ' (server)' : ''}`, row.by, row.disabledAt]);
    if (input.json) print(JSON.stringify(rows, null, 2));
    else if (rows.length > 0) print(formatTable([['GLOB', 'BY', 'DISABLED'], ...cells]));
    else tell('No tool is disabled.');
  }
}

/** The default store will do, unlike for `block`. One in memory will not. */
function requireReachable(store: Store): void {
  if (store.location === undefined) requireSharedStore(store);
}

export function argumentOf({ input }: Globbed, store: Store): Pattern {
  requireReachable(store);
  try {
    return patternOf(input.glob);
  } catch (error) {
    throw usageError((error as Error).message);
  }
}
