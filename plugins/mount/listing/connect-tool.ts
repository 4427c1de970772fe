// The tool that a person sees in place of a server's own, until their listing has been read.
import { type Context, clip, defineTool, type ToolDefinition } from 'flowforge-mcp';
import type { Forwarder } from '../definitions.js';

/** `connect` reads the caller's listing and says whether they now have a tool, or rejects with the link to follow first. */
export function connectTool(
  name: string,
  server: string,
  deadline: Forwarder['deadline'],
  connect: (ctx: Context) => Promise<boolean>,
): ToolDefinition {
  const shown = clip(server, 64);
  return defineTool({
    name,
    standsIn: true,
    description:
      `Connects the user's own account to ${shown}, whose tools are listed only after that. ` +
      `Use it when the user wants anything from ${shown}. If they must sign in first, it gives a link to show them.`,
    annotations: { readOnlyHint: true },
    ...deadline,
    async run(_, ctx) {
      return (await connect(ctx))
        ? `${shown} is connected. The tools that it offers this user can now be listed, found and called.`
        : `${shown} is connected, but this user can use none of its tools. Either it offers them none, or the host's lock, ` +
            'rules, filters or scopes withhold them. Connecting again will not help: the user should ask the operator.';
    },
  });
}
