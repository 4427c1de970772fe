// Reads and checks a plugin's @Command classes.
import { z } from 'zod';
import type { Class } from '../authoring/injection.js';
import { BUILT_IN_COMMANDS, HOST_COMMANDS } from '../config/commands.js';
import { explainIssues } from '../diagnostics/explain.js';
import type { CommandOptions } from '../model/commands.js';
import { describeClass } from './dependencies.js';
import { checkRunnable, roleOf } from './extensions.js';

export interface PluginCommand extends CommandOptions {
  readonly target: Class;
}

const WORD = '[a-z][a-z\\d-]*';

function helpTexts(key: RegExp, hint: string) {
  return z
    .record(z.string(), z.string())
    .refine((texts) => Object.keys(texts).every((one) => key.test(one)), hint)
    .optional();
}

const commandSchema = z.strictObject({
  name: z.string().regex(RegExp(`^${WORD}( ${WORD})*$`), 'Write lower-case words, such as "keys add"'),
  description: z.string().min(1),
  args: helpTexts(/^(<\w+(\.{3})?>|\[\w+(\.{3})?\])$/, 'Write each as <name>, [name] or [names...]').refine(
    (args = {}) => !Object.keys(args).slice(0, -1).join().includes('...'),
    'Only the last argument can take several values',
  ),
  flags: helpTexts(
    RegExp(`^(-(?![hV])[a-zA-Z], )?--(?!(config|help|version)( |$))${WORD}( <[\\w-]+(\\.{3}>|>(\\.{3})?))?$`),
    "Write each as --name, --name <value> or --name <values...>. --config, --help and --version are the host's",
  ),
  example: z.union([z.string(), z.array(z.string()).min(1)]).optional(),
  group: z.string().min(1).optional(),
  dryRun: z.boolean().optional(),
  serveFlags: z.boolean().optional(),
  editsConfig: z.boolean().optional(),
});

/** `plugin` is the instance's name. */
export function commandOf(target: Class, plugin: string): PluginCommand {
  const { data, error } = commandSchema.safeParse(roleOf(target, 'command', '@Command').options);
  const mistake = (text: string) => new Error(`${describeClass(target)}: in @Command: ${text}`);
  if (error) throw mistake(explainIssues(error, commandSchema).join(' '));
  checkRunnable(target);
  const [word = ''] = data.name.split(' ');
  const builtIn = BUILT_IN_COMMANDS.flatMap(({ use, words }) => (use === plugin ? [] : words));
  if ([...HOST_COMMANDS, ...builtIn].includes(word))
    throw mistake(`"${word}" is a command of the host's. Choose another name.`);
  return { ...data, target };
}
