// The commands `disable`, `enable` and `disabled`.
import {
  Command,
  type CommandContext,
  formatTable,
  formatTime,
  Inventory,
  inject,
  LOGGER,
  type Logger,
  OPTIONS,
  requireSharedStore,
  StartupError,
  Store,
  type ToolInventory,
  usageError,
} from 'flowforge-mcp';
import { disable, enable } from './changes.js';
import { keepCopy } from './disabled-list.js';
import { awaitAnswer, type Matches, matchesOf } from './matches.js';
import { patternOf, quoted } from './patterns.js';
import { disabledTables, type Pattern, selectDisabled } from './table.js';

const GLOB = { '<glob>': "a server's name, a tool's, or a glob of tools as in policies; quote it" };
const FOLLOW = 'Running hosts follow within five seconds.';
const CHECK = 'To see what is withheld, run: flowforge-mcp list';

/** As much of `setup:switches` as `enable` needs. */
interface Switches {
  enable(server: string): Promise<{ isDone: boolean; message: string } | undefined>;
}

type Globbed = CommandContext<{ glob: string; server?: boolean }>;

@Command({
  name: 'disable',
  description: 'Stop serving some tools, or a server, on every running host.',
  args: GLOB,
  flags: { '--server': "take it as a server's name, though a tool has it or the config does not" },
  example: "disable 'crm_delete_*'",
})
export class Disable {
  constructor(
    @inject(Store) private readonly store: Store,
    @inject(Inventory) private readonly inventory: Inventory,
    @inject(LOGGER) private readonly log: Logger,
    @inject(OPTIONS) private readonly options: { readonly isUsed: boolean },
  ) {}

  async run(ctx: Globbed): Promise<void> {
    const { store } = this;
    const pattern = argumentOf(ctx, store);
    if (!this.options.isUsed)
      throw new StartupError(
        'config',
        "This config's hosts do not watch for disabled tools, so nothing was disabled. Set `history: true`, or `store` to a SQLite file's path such as ./flowforge.db, and restart them.",
      );
    // A plugin that cannot be imported must not fail the command.
    const inventory = await this.inventory.tools().catch(() => undefined);
    const isServer = ctx.input.server || (inventory && namesPlugin(pattern, inventory));
    const row = await disable(store, isServer ? { ...pattern, kind: 'plugin' } : pattern, ctx.user);
    ctx.audit({ target: row.pattern });
    ctx.tell(`Disabled ${isServer ? 'all of ' : ''}${quoted([row])}. ${FOLLOW}`);
    await keepCopy(store, await disabledTables(store).read(selectDisabled), this.log);
    if (isServer) {
      if (!inventory?.withholdable.includes(row.pattern))
        ctx.tell('Warning: this config has no such server. A host that has one will stop it.');
      return;
    }
    const declared = inventory && matchesOf(row, inventory);
    if (declared && isWhole(declared, row)) return ctx.tell(describe(declared, row));
    const answered = await awaitAnswer(row, store).catch(() => undefined);
    const known = answered ?? (declared?.count ? declared : undefined);
    if (known) ctx.tell(describe(known, row));
    if (!answered)
      ctx.tell(
        `No running host answered on this store, so it may match ${known ? 'more' : 'nothing'}. ${CHECK}`,
      );
    else if (!isWhole(answered, row))
      ctx.tell(`Not all tools of ${answered.unsure.join(', ')} are known. ${CHECK}`);
  }
}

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

function argumentOf({ input }: Globbed, store: Store): Pattern {
  requireReachable(store);
  try {
    return patternOf(input.glob);
  } catch (error) {
    throw usageError((error as Error).message);
  }
}

/** A tool's exact name wins, as the smaller change. */
function namesPlugin({ pattern }: Pattern, { withholdable, tools }: ToolInventory): boolean {
  return withholdable.includes(pattern) && !tools.some(({ name }) => name === pattern);
}

function isWhole({ count, unsure }: Matches, { kind }: Pattern): boolean {
  return unsure.length === 0 || (kind === 'name' && count > 0);
}

function describe({ count, names, hint, unsure }: Matches, pattern: Pattern): string {
  const more = count > names.length ? `, and ${count - names.length} more` : '';
  return count > 0
    ? `It matches ${count} tool${count === 1 ? '' : 's'}: ${names.join(', ')}${more}.`
    : `Warning: ${quoted([pattern])} matches no ${unsure.length > 0 ? 'known ' : ''}tool.${hint} It stays disabled, for tools that come later.`;
}
