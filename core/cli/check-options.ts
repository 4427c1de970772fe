import { type Command, Option } from 'commander';
import { repeated, wholeNumber } from './flag-values.js';

export function withCheckOptions(command: Command): Command {
  return command
    .argument('[command...]', 'after --, a command that starts a stdio server')
    .option('--file <file>', 'a saved tools/list result')
    .option('--url <url>', 'a Streamable HTTP server')
    .option('--header <line>', '"Name: value", for --url; may be repeated', repeated)
    .option('--timeout <ms>', 'how long a server may take', wholeNumber(2 ** 31 - 1), 20_000)
    .addOption(
      new Option('--format <name>', 'how to print the findings')
        .choices(['text', 'json', 'github'])
        .default('text'),
    )
    .option('--strict', 'fail on warnings too');
}
