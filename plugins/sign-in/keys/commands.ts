// The commands `keys add`, `keys list` and `keys revoke`.
import { randomUUID } from 'node:crypto';
import {
  Command,
  type CommandContext,
  formatTable,
  formatTime,
  inject,
  OPTIONS,
  requireSharedStore,
  revise,
  Store,
  ToolError,
  usageError,
  z,
} from 'flowforge-mcp';
import { callerIn } from '../caller-name.js';
import { activeKey, hashOf, type KeyRow, keyTables, newKey, selectKeys, stateOf } from './table.js';

export interface Options {
  /** Whether the config's `auth` takes managed keys. */
  readonly isUsed: boolean;
  /** The names of the config's own keys. */
  readonly takenNames: readonly string[];
}

export const optionsSchema: z.ZodType<Options> = z.strictObject({
  isUsed: z.boolean().default(true),
  takenNames: z.array(z.string()).default([]),
});

const NAME = /^[\p{L}\p{N}][\p{L}\p{N}._@:/-]{0,99}$/u;
// RFC 6749, section 3.3.
const SCOPE = /^[\x21\x23-\x5b\x5d-\x7e]+$/;
const UNIT_SECONDS: Readonly<Record<string, number>> = { s: 1, m: 60, h: 3600, d: 86_400, w: 604_800 };

function scopesIn(words: readonly string[] = []): string {
  const scopes = [...new Set(words.flatMap((word) => word.match(/[^\s,]+/g) ?? []))];
  if (scopes.length === 0)
    throw usageError("Give the key's scopes, as in --scopes orders:read, or --scopes '*' for all of them.");
  if (scopes.some((scope) => /^[[{"']*anyOf["']?(:|$)/.test(scope)))
    throw usageError('anyOf is only for scopes that are needed. List each scope that the key is given.');
  if (scopes.every((scope) => SCOPE.test(scope))) return scopes.join(' ');
  throw usageError('A scope is printable ASCII without spaces, quotes or backslashes, such as orders:write.');
}

function expiryIn(duration: string | undefined): number | null {
  if (duration === undefined) return null;
  const [, count, unit = ''] = /^(\d{1,6})([a-z])$/.exec(duration) ?? [];
  const seconds = Number(count) * (UNIT_SECONDS[unit] ?? 0);
  if (seconds > 0) return (Math.ceil(Date.now() / 1000) + seconds) * 1000;
  throw usageError('--expires takes a whole number above 0 and a unit (s, m, h, d or w), such as 90d.');
}

@Command({
  name: 'keys add',
  description: 'Make an API key, and print it once.',
  args: { '<name>': "the caller's name in the audit log" },
  flags: {
    '--scopes <scope...>': "what it may use; '*' is every scope",
    '--expires <duration>': 'such as 90d or 12h (default: never)',
    '--owner <caller>': "whose it is: a person's sub, email or ISSUER#SUB, or a key's name",
  },
  example: 'keys add nightly-report --scopes shop --expires 90d',
})
export class AddKey {
  constructor(
    @inject(Store) private readonly store: Store,
    @inject(OPTIONS) private readonly options: Options,
  ) {}

  async run(
    ctx: CommandContext<{ name: string; scopes?: string[]; expires?: string; owner?: string }>,
  ): Promise<void> {
    requireSharedStore(this.store);
    const { name, scopes, expires, owner } = ctx.input;
    if (!NAME.test(name))
      throw usageError('A name has up to 100 letters, digits and ._@:/-, and starts with a letter or digit.');
    if (this.options.takenNames.includes(name))
      throw new ToolError(`The config has a key named "${name}". Choose another name.`);
    const key = newKey();
    const row = {
      id: randomUUID(),
      name,
      hash: hashOf(key),
      scopes: scopesIn(scopes),
      created_at: Date.now(),
      expires_at: expiryIn(expires),
      owner: owner === undefined ? null : callerIn(owner),
    };
    await revise(keyTables(this.store), async (db) => {
      if (await activeKey(db, name))
        throw new ToolError(
          `There is already a key named "${name}". Choose another name, or revoke it first.`,
        );
      await db.insertInto('keys').values(row).execute();
    });
    ctx.audit({
      target: name,
      scopes: row.scopes.split(' '),
      owner: row.owner ?? undefined,
      expiresAt: formatTime(row.expires_at) ?? undefined,
    });
    ctx.print(key);
    const until = row.expires_at === null ? '' : `, until ${formatTime(row.expires_at)}`;
    ctx.tell(`Added the key "${name}"${until}. Keep it now: it cannot be shown again.`);
    if (!this.options.isUsed) ctx.tell('No host takes it until auth has { type: api-key, managed: true }.');
  }
}

@Command({
  name: 'keys list',
  description: 'Show the managed keys, with their last use.',
  flags: { '--json': 'print them as JSON' },
})
export class ListKeys {
  constructor(@inject(Store) private readonly store: Store) {}

  async run({ input, print, tell }: CommandContext<{ json?: boolean }>): Promise<void> {
    requireSharedStore(this.store);
    const keys = (await keyTables(this.store).read((db) => selectKeys(db))).map(describe);
    const ifOwned = (cell: string) => (keys.some(({ owner }) => owner) ? [cell] : []);
    const heads = ['NAME', 'STATE', 'EXPIRES', 'LAST USED', ...ifOwned('OWNER'), 'SCOPES'];
    const rows = keys.map(({ name, state, expiresAt, lastUsedAt, owner, scopes }) => [
      ...[name, state, expiresAt ?? 'never', lastUsedAt ?? 'never', ...ifOwned(owner ?? '-')],
      scopes.join(' '),
    ]);
    if (input.json) print(JSON.stringify(keys, null, 2));
    else if (keys.length > 0) print(formatTable([heads, ...rows]));
    else tell('There are no managed keys. Make one with: flowforge-mcp keys add NAME --scopes SCOPE');
  }
}

function describe(key: KeyRow) {
  return {
    name: key.name,
    state: stateOf(key),
    scopes: key.scopes.split(' '),
    owner: key.owner,
    createdAt: formatTime(key.created_at),
    expiresAt: formatTime(key.expires_at),
    revokedAt: formatTime(key.revoked_at),
    lastUsedAt: formatTime(key.used_at),
  };
}

@Command({
  name: 'keys revoke',
  description: 'End a managed key for good, on every running host.',
  args: { '<name>': "the key's name" },
  example: 'keys revoke nightly-report',
})
export class RevokeKey {
  constructor(
    @inject(Store) private readonly store: Store,
    @inject(OPTIONS) private readonly options: Options,
  ) {}

  async run({ input: { name }, tell, audit }: CommandContext<{ name: string }>): Promise<void> {
    requireSharedStore(this.store);
    const tables = keyTables(this.store);
    const inConfig = `The config has a key named "${name}". Remove it there and reload, or run: flowforge-mcp block ${name}`;
    const isInConfig = this.options.takenNames.includes(name);
    if ((await tables.read((db) => selectKeys(db, name))).length === 0)
      throw new ToolError(
        isInConfig ? inConfig : `There is no managed key named "${name}". See: flowforge-mcp keys list`,
      );
    await revise(tables, (db) =>
      db
        .updateTable('keys')
        .set({ revoked_at: Date.now() })
        .where('name', '=', name)
        .where('revoked_at', 'is', null)
        .execute(),
    );
    audit({ target: name });
    tell(`Revoked the key "${name}". Running hosts follow within five seconds.`);
    if (isInConfig) tell(inConfig);
  }
}
