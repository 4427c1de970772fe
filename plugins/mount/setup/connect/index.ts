// Declares the `connect` command. Its code is loaded only when it runs.
import { Command, type CommandContext, Inventory, inject, Store } from 'flowforge-mcp';
import { CLIENTS } from './clients.js';
import type { Input } from './types.js';

@Command({
  name: 'connect',
  description: "Print the entry that an MCP client's settings need, or write it there.",
  args: { '<client>': [...CLIENTS.keys()].join(', ') },
  flags: {
    '--write': "edit the client's own file, with a backup",
    '--move': "with --write: move the client's other servers into the config",
    '--user': "use the client's file for all of your projects",
    '--file <path>': 'use this file',
    '--name <name>': "the entry's name (default: the config's name)",
  },
  serveFlags: true,
  editsConfig: true,
  example: 'connect claude-code --write --move --search --console --watch',
})
export class Connect {
  constructor(
    @inject(Inventory) readonly inventory: Inventory,
    @inject(Store) readonly store: Store,
  ) {}

  async run(ctx: CommandContext<Input>): Promise<void> {
    await (await import('./command.js')).connect(ctx, this);
  }
}
