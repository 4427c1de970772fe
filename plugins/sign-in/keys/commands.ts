// The commands `keys add`, `keys list` and `keys revoke`.
import {
  Command,
  type CommandContext,
  formatTable,
  inject,
  OPTIONS,
  ToolError,
  usageError,
} from 'flowforge-mcp';
import type { Options } from './options.js';
import { type KeyRequest, ManagedKeys } from './service.js';

@Command({
  name: 'keys add',
  group: 'Make, list and revoke API keys.',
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
    @inject(ManagedKeys) private readonly keys: ManagedKeys,
    @inject(OPTIONS) private readonly options: Options,
  ) {}

  async run(ctx: CommandContext<KeyRequest>): Promise<void> {
    if (!ctx.input.scopes)
      throw usageError("Give the key's scopes, as in --scopes orders:read, or --scopes '*' for all of them.");
    const { name, secret, expiresAt } = await this.keys.add(ctx.input, ctx);
    ctx.print(secret);
    const until = expiresAt === null ? '' : `, until ${expiresAt}`;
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
  constructor(@inject(ManagedKeys) private readonly keys: ManagedKeys) {}

  async run({ input, print, tell }: CommandContext<{ json?: boolean }>): Promise<void> {
    const keys = await this.keys.list();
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

@Command({
  name: 'keys revoke',
  description: 'End a managed key for good, on every running host.',
  args: { '<name>': "the key's name" },
  example: 'keys revoke nightly-report',
})
export class RevokeKey {
  constructor(@inject(ManagedKeys) private readonly keys: ManagedKeys) {}

  async run(ctx: CommandContext<{ name: string }>): Promise<void> {
    const { name } = ctx.input;
    const inConfig = `The config has a key named "${name}". Remove it there and reload, or run: flowforge-mcp block ${name}`;
    const isInConfig = this.keys.configured.includes(name);
    if (!(await this.keys.revoke(name, ctx)))
      throw new ToolError(
        isInConfig ? inConfig : `There is no managed key named "${name}". See: flowforge-mcp keys list`,
      );
    ctx.tell(`Revoked the key "${name}". Running hosts follow within five seconds.`);
    if (isInConfig) ctx.tell(inConfig);
  }
}
