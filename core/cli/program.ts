// Declares every command with its flags and help text.
import type { Writable } from 'node:stream';
import { Command, CommanderError, Option } from 'commander';
import { LOG_LEVELS } from '../config/log-levels.js';
import { VERSION } from '../config/version.js';
import { withCheckOptions } from './check-options.js';
import { repeated, wholeNumber } from './flag-values.js';
import { exampleText, groupCommands, HELP_LAYOUT } from './help.js';

const EARLIER_USAGE = `
With no command, it serves FlowForge alone and reads no config:
  --server-url URL    FlowForge's address (or FLOWFORGE_API_URL, or
                      FLOWFORGE_SERVER_URL)
  --api-key KEY       its API key (or FLOWFORGE_API_KEY); HTTP clients must
                      send it too
  --transport NAME    stdio (default) or http
  --port N            default 3100
  --tools GLOB...     serve only these tools
  --read-only         serve only read-only tools`;

/** Runs one command, and gives its exit status. Only that command's code is imported. */
export async function runProgram(args: readonly string[], output: Writable): Promise<number> {
  let status = 0;
  // Commander drops what an action returns.
  const end = async (running: Promise<number>) => {
    status = await running;
  };
  const program = new Command('flowforge-mcp')
    .description('An MCP host that serves plugins, and refuses badly described tools.')
    .version(VERSION)
    .exitOverride()
    .configureHelp(HELP_LAYOUT)
    .showHelpAfterError('Add --help to see the usage.')
    .configureOutput({
      writeOut: (text) => output.write(text),
      // The value of a mistyped flag may be a secret.
      outputError: (text, write) =>
        write(text.replace(/^(error: unknown option '(?:--[^=]*(?==)|-[^-])).*'(?=\n)/s, "$1'")),
    })
    .addHelpText('after', `${EARLIER_USAGE}\n\nExample:\n  flowforge-mcp init my-server`);
  const describe = (one: Command, summary: string, ...examples: string[]) => {
    const example = exampleText(examples);
    return one
      .description(summary)
      .option('--config <file>', 'the config file (default: FLOWFORGE_CONFIG, else searched for)')
      .addHelpText('after', `\n${example}`)
      .showHelpAfterError(`${example}\nAdd --help to see the usage.`);
  };
  const command = (name: string, summary: string, ...examples: string[]) =>
    describe(program.command(name), summary, ...examples);

  const configCommand = (...about: Parameters<typeof command>) =>
    command(...about)
      .option('--mount <file>', "also serve the MCP servers in a client's file; may be repeated", repeated)
      .option('--openapi <spec>', 'also serve the API in this OpenAPI document, a path or a URL')
      .option('--base-url <url>', "the API's address, for --openapi (default: its first server)");
  const logLevel = () => new Option('--log-level <level>', 'default: log.level').choices(LOG_LEVELS);
  const pluginsCommand = (...about: Parameters<typeof command>) =>
    configCommand(...about).addOption(logLevel());

  pluginsCommand('serve', 'Serve the configured plugins.', 'serve --transport http --port 8080 --watch')
    .addOption(new Option('--transport <name>', 'default: stdio').choices(['stdio', 'http']))
    .option('--host <address>', 'default: 127.0.0.1')
    .option('--port <number>', 'default: 8080; 0 picks a free one', wholeNumber(65_535))
    .option('--stateless', 'keep nothing between HTTP requests')
    .option('--read-only', 'serve only read-only tools')
    .option('--tools <glob...>', 'serve only these tools')
    .option('--search', 'list only tools that find and call all the others')
    .option('--code', 'also let the model call tools from a script')
    .option('--console', 'also keep a history of calls, and serve the web console')
    .option('--profile <name>', 'serve only this profile')
    .option('--watch', 'reload when the config or a plugin is saved')
    .action(async (flags) => end((await import('./serve.js')).serve(flags, output)));

  withCheckOptions(
    pluginsCommand(
      'check',
      'Run the validator on the configured plugins, or on any MCP server.',
      'check --strict',
      'check --url http://127.0.0.1:8080/mcp --header "Authorization: Bearer $TOKEN"',
      'check -- node server.js',
    ),
  ).action(async (server, flags) => end((await import('./check.js')).check(server, flags, output)));

  pluginsCommand(
    'list',
    "Show each plugin's tools, prompts and resources.",
    'list --json',
    'list hello_get_greeting',
  )
    .argument('[tool]', "show only this one, in full; or only this server's or plugin's")
    .option('--json', 'print the whole listing as JSON')
    .option('--fresh', 'ask each server, and show no remembered listing')
    .option('--search', 'as under serve --search')
    .option('--code', 'as under serve --code')
    .option('--profile <name>', 'show what this profile serves')
    .option('--as <key>', 'show what the API key of this name may use')
    .option('--scopes <scope...>', 'show what a caller with these scopes may use')
    .action(async (tool, flags) => end((await import('./list.js')).list({ ...flags, tool }, output)));

  pluginsCommand(
    'call',
    'Call one tool.',
    'call hello_get_greeting name=World',
    `call hello_get_greeting --args '{"name": "World"}'`,
  )
    .argument('<tool>', "the tool's name, as list shows it")
    .argument('[key=value...]', "its arguments, typed by the tool's schema; repeat a key for a list")
    .option('--args <json>', 'its arguments, as a JSON object')
    .option('--json', 'print the whole result as JSON')
    .option('--profile <name>', 'call it through this profile')
    .option(
      '--root <folder>',
      'a root, for a tool that asks; may be repeated (default: this folder)',
      repeated,
    )
    .option('--url <url>', 'call a running host, with the key in FLOWFORGE_MCP_KEY or FLOWFORGE_MCP_TOKEN')
    .option('--header <line>', '"Name: value", for --url; may be repeated', repeated)
    .option('--key-header <name>', 'send FLOWFORGE_MCP_KEY in this header (default: as a bearer token)')
    .action(async (tool, values, flags) => {
      const { call } = await (flags.url === undefined ? import('./call.js') : import('./call-remote.js'));
      await end(call(tool, { ...flags, values }, output));
    });

  pluginsCommand(
    'lock',
    'Show what the plugins tell the model that is new, and accept it.',
    'lock --check',
    'lock crm',
  )
    .argument('[names...]', 'only these plugins or tools')
    .option('--check', 'write nothing, and exit 1 if anything differs')
    .action(async (names, flags) => end((await import('./lock/index.js')).lock(names, flags, output)));

  configCommand('login', 'Sign in to a mounted server that asks for OAuth.', 'login crm')
    .argument('<name>', "the server's key in mcpServers or in a mounted file")
    .option('--no-browser', 'only print the address to open')
    .option('--forget', 'sign out: delete the stored tokens')
    .action(async (name, flags) => end((await import('./login.js')).login(name, flags, output)));

  const [typed] = args[0] === 'help' ? args.slice(1) : args;
  if (typed !== '--version' && typed !== '-V' && !program.commands.some((one) => one.name() === typed)) {
    const { addPluginCommands } = await import('./plugin-commands.js');
    await addPluginCommands(
      { program, args, output, describe, logLevel, end },
      typed?.startsWith('-') ? undefined : typed,
    );
  }

  groupCommands(program);

  try {
    await program.parseAsync(args, { from: 'user' });
    return status;
  } catch (error) {
    if (error instanceof CommanderError) return error.exitCode === 0 ? 0 : 2;
    throw error;
  }
}
