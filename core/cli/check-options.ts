// Declares the flags of `check`. They are apart from the command so that --help does not load it.
import { type Command, InvalidArgumentError, Option } from 'commander';
import { PRESETS, RULE_IDS } from '../rules/presets.js';
import type { Severities } from '../rules/types.js';
import { repeated, wholeNumber } from './flag-values.js';

export function withCheckOptions(command: Command): Command {
  return command
    .argument('[command...]', 'after --, a command that starts a stdio server')
    .option('--file <file>', 'a saved tools/list result')
    .option('--url <url>', 'a Streamable HTTP or HTTP+SSE server')
    .option('--header <line>', '"Name: value", for --url; may be repeated', repeated)
    .option(
      '--timeout <ms>',
      'how long a server may take (default: 20000 for a URL, 180000 for a command)',
      wholeNumber(2 ** 31 - 1),
    )
    .addOption(new Option('--preset <name>', 'which rules are errors').choices(PRESETS))
    .option('--rule <id=severity>', 'set a rule to error, warn or off; may be repeated', withSeverity)
    .option('--baseline <file>', 'report only the findings that this file does not have')
    .option('--update-baseline', "write today's findings to the --baseline file")
    .addOption(
      new Option('--format <name>', 'how to print the findings')
        .choices(['text', 'json', 'github', 'sarif'])
        .default('text'),
    )
    .option('--strict', 'fail on warnings too');
}

function withSeverity(text: string, earlier: Severities = {}): Severities {
  const [, id = '', word] = /^(.*)=(error|warn|off)$/.exec(text) ?? [];
  if (!word) throw new InvalidArgumentError('Write ID=error, ID=warn or ID=off.');
  if (!RULE_IDS.some((known) => known === id)) {
    throw new InvalidArgumentError(`There is no such rule. The rules are ${RULE_IDS.join(', ')}.`);
  }
  return { ...earlier, [id]: word as Severities[string] };
}
