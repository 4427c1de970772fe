// The command `disable`. It finds out whether it was given a server or tools, and says what they are.
import { Command, Inventory, inject, LOGGER, type Logger, OPTIONS, StartupError, Store } from 'flowforge-mcp';
import { disable, enable } from './changes.js';
import { argumentOf, FOLLOW, GLOB, type Globbed, type Switches } from './commands.js';
import { keepCopy } from './disabled-list.js';
import { awaitAnswer, type Matches, matchesOf } from './matches.js';
import { quoted } from './patterns.js';
import { disabledTables, type Pattern, selectDisabled } from './table.js';

const CHECK = 'To see what is withheld, run: flowforge-mcp list';
const NOT_WATCHED =
  "This config's hosts do not watch for disabled tools, so nothing was disabled. Set `history: true`, or `store` to a SQLite file's path such as ./flowforge.db, and restart them.";
const NO_HOST =
  'There is no config here, and no host with --mount or --openapi runs in this folder, so nothing was disabled. Name the config with --config, or add --server to disable a server of such a host before it starts.';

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
    @inject(OPTIONS) private readonly options: { readonly isUsed: boolean; readonly hasConfig: boolean },
    @inject('setup:switches', { optional: true }) private readonly switches: Switches | undefined,
  ) {}

  async run(ctx: Globbed): Promise<void> {
    const pattern = argumentOf(ctx, this.store);
    const { isUsed, hasConfig } = this.options;
    if (!isUsed && hasConfig) throw new StartupError('config', NOT_WATCHED);
    // A plugin that cannot be imported, or a mounted file that cannot be read, must not fail the command.
    const inventory = await this.inventory.tools().catch(() => undefined);
    const declared = inventory && matchesOf(pattern, inventory);
    // Without a config, only a host that flags have given servers follows, and it has none of these tools.
    if (!isUsed && (declared?.count || declared?.isServer)) throw new StartupError('config', NOT_WATCHED);
    const isOff = await this.switches?.isOff(pattern.pattern).catch(() => false);
    if (!ctx.input.server && !declared?.isServer && !(isOff && !declared?.count))
      return this.disableTools(ctx, pattern, declared);
    const row = await disable(this.store, { ...pattern, kind: 'plugin' }, ctx.user);
    ctx.audit({ target: row.pattern });
    await this.announce(ctx, row);
    if (isOff) ctx.tell('The config has it switched off already. `enable` undoes both.');
    else if (!inventory?.withholdable.includes(pattern.pattern))
      ctx.tell('Warning: this config has no such server. A host that has one will stop it.');
  }

  private async disableTools(ctx: Globbed, pattern: Pattern, declared?: Matches): Promise<void> {
    const isSame = (row: Pattern) => row.pattern === pattern.pattern && row.kind === pattern.kind;
    const isNew = !(await disabledTables(this.store).read(selectDisabled)).some(isSame);
    const takeBack = async () => {
      if (isNew) await enable(this.store, pattern, { isLifted: isSame });
    };
    const row = await disable(this.store, pattern, ctx.user);
    const { isUsed } = this.options;
    // Before the wait, which may be interrupted.
    if (isUsed) ctx.audit({ target: row.pattern });
    const isKnown = isUsed && declared && isWhole(declared, row);
    const answered = isKnown ? declared : await awaitAnswer(row, this.store).catch(() => undefined);
    if (!isUsed && !answered) {
      await takeBack();
      throw new StartupError('config', NO_HOST);
    }
    if (!isUsed) ctx.audit({ target: row.pattern });
    // A host may have servers that the config lacks: by a flag, or until its next reload.
    if (answered?.isServer) {
      await takeBack();
      return this.announce(ctx, await disable(this.store, { ...pattern, kind: 'plugin' }, ctx.user));
    }
    await this.announce(ctx, row);
    const known = answered ?? (declared?.count ? declared : undefined);
    if (known) ctx.tell(describe(known, row));
    if (!answered)
      ctx.tell(
        `No running host answered on this store, so it may match ${known ? 'more' : 'nothing'}.${declared?.hint ?? ''} ${CHECK}`,
      );
    else if (!isWhole(answered, row))
      ctx.tell(`Not all tools of ${answered.unsure.join(', ')} are known. ${CHECK}`);
  }

  private async announce(ctx: Globbed, row: Pattern): Promise<void> {
    ctx.tell(`Disabled ${row.kind === 'plugin' ? 'all of ' : ''}${quoted([row])}. ${FOLLOW}`);
    await keepCopy(this.store, await disabledTables(this.store).read(selectDisabled), this.log);
  }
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
