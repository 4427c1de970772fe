// Declares `add` and `remove`. Their code is loaded only when they run.
import { Command, type CommandContext, Inventory, inject } from 'flowforge-mcp';
import type { AddInput } from './add/entry.js';

@Command({
  name: 'add',
  description: 'Try an MCP server or an API, and add it to the config.',
  args: {
    '<name>': 'its name, which its tools are prefixed with',
    '[command...]': 'after --, the command that starts it',
  },
  flags: {
    '--url <url>': "a remote server's address",
    '--openapi <spec>': "an API's OpenAPI document, a path or a URL",
    '--base-url <url>': "the API's address (default: its first server)",
    '-e, --env <pair>...': "a command's variable, as NAME=VALUE; may be repeated",
    '-H, --header <header>...': 'a header to send, as "Name: value"; may be repeated',
    '--spec-header <header>...': 'a header for fetching the OpenAPI document; may be repeated',
    '--cwd <folder>': 'where the command starts',
  },
  example: 'add time -- uvx mcp-server-time',
  editsConfig: true,
})
export class Add {
  constructor(@inject(Inventory) private readonly inventory: Inventory) {}

  async run(ctx: CommandContext<AddInput>): Promise<void> {
    await (await import('./add/command.js')).add(ctx, this.inventory);
  }
}

@Command({
  name: 'remove',
  description: 'Take a server or an API out of the config.',
  args: { '<name>': 'its key in mcpServers, in apis or in a mounted file' },
  example: 'remove time',
  editsConfig: true,
})
export class Remove {
  async run(ctx: CommandContext<{ name: string }>): Promise<void> {
    await (await import('./remove.js')).remove(ctx);
  }
}
