// Lays out help: the commands in groups, and examples that fit a narrow terminal.
import type { Command, HelpConfiguration } from 'commander';
import { COMMAND_GROUPS } from '../config/commands.js';
import { tell } from './terminal.js';

const COLUMNS = 80;
/** A space before `--` that is not within quotes. */
const BEFORE_FLAG = / (?=--)(?=(?:[^'"]|'[^']*'|"[^"]*")*$)/;

/** A command's arguments are left to its own help, as they would leave its description no room. */
export const HELP_LAYOUT: HelpConfiguration = {
  minWidthToWrap: 20,
  subcommandTerm: (command) => command.name(),
};

/** Call it once all commands are there. Commander shows the groups in the order of their first commands. */
export function groupCommands(program: Command): void {
  program
    .helpCommand(false)
    .command('help [command...]')
    .description('Show the help of a command.')
    .option('--config <file>', "the config, for a plugin's command")
    .action(showHelp);
  const order = Object.values(COMMAND_GROUPS).flat();
  const rank = (command: Command) => order.indexOf(command.name()) + 1 || order.length + 1;
  for (const command of (program.commands as Command[]).sort((a, b) => rank(a) - rank(b))) {
    const [heading] =
      Object.entries(COMMAND_GROUPS).find(([, words]) => words.includes(command.name())) ?? [];
    command.helpGroup(`${heading ?? "Commands of the config's plugins"}:`);
  }

  // Commander's own takes only one word, and would show the help of `keys` for `help keys add`.
  function showHelp(words: string[]): void {
    const named = words.reduce<Command | undefined>(
      (parent, word) => parent?.commands.find((one) => one.name() === word),
      program,
    );
    if (named) named.help();
    program.error(`error: unknown command '${words.join(' ')}'`);
  }
}

/** Every command takes --config, so that a script or an alias can always pass it. One that reads none does not offer it. */
export function ignoreConfig(command: Command): Command {
  command.options.find(({ long }) => long === '--config')?.hideHelp();
  return command.on('option:config', () => tell(`Ignoring --config: ${command.name()} reads no config.`));
}

/** A long one goes on after a backslash, before a flag, as a shell allows. */
export function exampleText(examples: readonly string[]): string {
  const lines = ['Example:'];
  for (const example of examples) {
    const [start, ...flags] = example.split(BEFORE_FLAG);
    let line = `  flowforge-mcp ${start}`;
    for (const flag of flags) {
      if (`${line} ${flag} \\`.length > COLUMNS) {
        lines.push(`${line} \\`);
        line = '   ';
      }
      line += ` ${flag}`;
    }
    lines.push(line);
  }
  return lines.join('\n');
}
