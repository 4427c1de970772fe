// The commands `block`, `unblock` and `blocks`.
import { Command, type CommandContext, formatTable, inject, OPTIONS } from 'flowforge-mcp';
import { Blocks } from './service.js';

const CALLER = { '<caller>': "a key's name, or a person's sub, email or ISSUER#SUB" };

type Named = CommandContext<{ caller: string }>;

/** The command cannot know who holds a token, so it says what the block will match. */
function reachOf(caller: string): string {
  const name = JSON.stringify(caller);
  if (caller.includes('#')) return `This refuses the caller whose ID (ISSUER#SUB) or key's name is ${name}.`;
  if (caller.includes('@'))
    return `This refuses every token whose email or sub is ${name}, and a key of that name, in any letter case.`;
  return (
    `This refuses the key named ${name}, and every token whose sub is exactly ${name}. It does not match a username.\n` +
    'For a person, give their email, the "caller" of their audit lines, or the ID on their account page.'
  );
}

@Command({
  name: 'block',
  description: 'Refuse a caller on every running host, whatever key or token it holds.',
  args: CALLER,
  example: 'block leaver@example.com',
})
export class Block {
  constructor(
    @inject(Blocks) private readonly blocks: Blocks,
    @inject(OPTIONS) private readonly options: { readonly isUsed: boolean },
  ) {}

  async run(ctx: Named): Promise<void> {
    const { caller } = await this.blocks.set(ctx.input.caller, 'blocked', ctx);
    ctx.tell(`Blocked ${caller}. Running hosts follow within five seconds.`);
    ctx.tell(reachOf(caller));
    if (!this.options.isUsed) ctx.tell('This config has no auth, so its hosts cannot tell who is calling.');
  }
}

@Command({
  name: 'unblock',
  description: 'Let a blocked caller in again.',
  args: CALLER,
  example: 'unblock leaver@example.com',
})
export class Unblock {
  constructor(@inject(Blocks) private readonly blocks: Blocks) {}

  async run(ctx: Named): Promise<void> {
    const { caller, wasBlocked } = await this.blocks.set(ctx.input.caller, 'unblocked', ctx);
    ctx.tell(
      wasBlocked
        ? `Unblocked ${caller}. Running hosts follow within five seconds.`
        : `The store had no block of ${caller}. To see who is blocked, run: flowforge-mcp blocks`,
    );
  }
}

@Command({ name: 'blocks', description: 'Show who is blocked.', flags: { '--json': 'print them as JSON' } })
export class ListBlocks {
  constructor(@inject(Blocks) private readonly blocks: Blocks) {}

  async run({ input, print, tell }: CommandContext<{ json?: boolean }>): Promise<void> {
    const blocks = await this.blocks.list();
    if (input.json) print(JSON.stringify(blocks, null, 2));
    else if (blocks.length > 0) print(formatTable([['CALLER', 'BLOCKED'], ...blocks.map(Object.values)]));
    else tell('Nobody is blocked.');
  }
}
