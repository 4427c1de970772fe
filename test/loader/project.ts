import { DESCRIPTION } from '../support/class-tool.js';
import { Cli, type Options } from '../support/process.js';

export const decorator = (name: string) => `@Tool({ name: '${name}', description: '${DESCRIPTION}' })`;

/** A one-file plugin. */
export const toolFile = (name: string) =>
  `import { Tool } from 'flowforge-mcp';\n${decorator(name)}\nexport class Probe { run() { return 'ran'; } }\n`;

/** A frame of a stack trace. */
export const STACK = /^\s+at .*:\d+:\d+/m;

/** Serves over stdio, lists the tools and calls each without arguments. */
export async function serveAndCall(names: string[], args: string[], options: Options) {
  const cli = new Cli(['serve', ...args], options);
  const clientInfo = { name: 'test', version: '1' };
  const messages = [
    {
      id: 'hello',
      method: 'initialize',
      params: { protocolVersion: '2025-11-25', capabilities: {}, clientInfo },
    },
    { method: 'notifications/initialized' },
    { id: 'list', method: 'tools/list' },
    ...names.map((name) => ({ id: name, method: 'tools/call', params: { name } })),
  ];
  cli.child.stdin.end(
    messages.map((message) => `${JSON.stringify({ jsonrpc: '2.0', ...message })}\n`).join(''),
  );
  if ((await cli.exited) !== 0) throw new Error(cli.stderr);
  const replies = cli.stdout
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));
  const result = (id: string) => replies.find((reply) => reply.id === id)?.result;
  return {
    tools: result('list').tools as { name: string }[],
    texts: Object.fromEntries(names.map((name) => [name, result(name)?.content[0].text])),
    stderr: cli.stderr,
  };
}
