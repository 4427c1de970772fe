// Adds the commands of plugins to the command line, when it names none of the host's own.
import type { Writable } from 'node:stream';
import { parseArgs } from 'node:util';
import { type Command, Option } from 'commander';
import { isToolError } from '../authoring/errors.js';
import { BUILT_IN_COMMANDS, type BuiltInCommands, IGNORE_CONFIG } from '../config/commands.js';
import { LOG_LEVELS } from '../config/log-levels.js';
import { parseConfig } from '../config/parse.js';
import { readConfig } from '../config/read.js';
import type { Config } from '../config/schema.js';
import { describeThrown, messageOf } from '../diagnostics/location.js';
import { badSetup, StartupError } from '../diagnostics/startup-error.js';
import { rejection } from '../host/admission.js';
import { builtInCommands, CommandHost } from '../host/commands.js';
import type { PluginCommand } from '../loader/commands.js';
import type { LoadedPlugin } from '../loader/loaded-plugin.js';
import type { CommandContext } from '../model/commands.js';
import { StoreError } from '../model/tables.js';
import { tellIfMissing } from './config-flags.js';
import { repeated } from './flag-values.js';
import { ignoreConfig } from './help.js';
import { escapeControls, shown, tell } from './terminal.js';

/** A command that can be declared, with the way to its plugin. */
interface Offer {
  readonly command: PluginCommand;
  readonly owner: string;
  load(command: PluginCommand, input: CommandContext['input']): Promise<CommandHost>;
}

/** What a command gets from the command line. */
type CommandInput = Pick<CommandContext, 'input' | 'serving'>;

export interface CommandLine {
  readonly program: Command;
  readonly args: readonly string[];
  readonly output: Writable;
  /** Gives a command the flag `--config` and the help text that the host's own have. */
  describe(command: Command, summary: string, ...examples: string[]): Command;
  logLevel(): Option;
  /** Takes a command's exit status. */
  end(running: Promise<number>): Promise<void>;
}

/** `word` is the command that was typed. Without one, or for an unknown one, it adds all that help can name. */
export async function addPluginCommands(line: CommandLine, word: string | undefined): Promise<void> {
  const options = { config: { type: 'string' }, 'log-level': { type: 'string' } } as const;
  const { config, 'log-level': written } = parseArgs({ args: [...line.args], options, strict: false }).values;
  const file = typeof config === 'string' ? config : undefined;
  const level = LOG_LEVELS.find((one) => one === written);
  const named = BUILT_IN_COMMANDS.filter(({ words }) => words.includes(word ?? ''));
  const offers = named.length === 0 && (word || file) ? await configOffers(file, word, level) : [];
  if (!offers.some(({ command }) => startsWith(command, word)))
    for (const plugin of named.length > 0 ? named : BUILT_IN_COMMANDS)
      offers.push(...(await builtInOffers(plugin, file, level)));
  for (const offer of offers) {
    const rivals = offers.filter(({ command }) => command.name === offer.command.name);
    if (rivals[0] === offer) declare(line, offer, (typed) => run(rivals, typed, line.output));
  }
}

async function builtInOffers(
  plugin: BuiltInCommands,
  file: string | undefined,
  level?: string,
): Promise<Offer[]> {
  const salvage = async (mistake: unknown) => {
    if (!plugin.needsOnlyStore) throw mistake;
    const config = await (await import('../config/salvage.js')).salvageConfig(mistake, file);
    tell(`Going on with only the store, as the config cannot be read here. ${messageOf(mistake)}`);
    return config;
  };
  const read = async ({ editsConfig, dryRun, serveFlags }: PluginCommand) => {
    if (editsConfig) return (await import('../config/editable.js')).readEditableConfig(file);
    if (plugin.usesDefaults) return parseConfig({ plugins: [] });
    const goOn = (mistake: unknown) => tell(`Going on without a module of the config. ${messageOf(mistake)}`);
    const config = await readConfig(file, { onBrokenModule: dryRun ? undefined : goOn }).catch(salvage);
    if (!serveFlags) tellIfMissing(config);
    return config;
  };
  const load = async (command: PluginCommand, input: CommandContext['input']) =>
    CommandHost.load(await withDryRunStore(command, await read(command), input), plugin, level);
  return (await builtInCommands(plugin)).map((command) => ({ command, owner: plugin.use, load }));
}

async function withDryRunStore(
  { dryRun }: PluginCommand,
  config: Config,
  { current }: CommandContext['input'],
): Promise<Config> {
  if (!dryRun) return config;
  return (await import('../host/dry-run-store.js')).withReadOnlyStore(config, current as string | undefined);
}

/** A failure is only told, since the word may be a typo that needs a suggestion. */
async function configOffers(
  file: string | undefined,
  word: string | undefined,
  level?: string,
): Promise<Offer[]> {
  try {
    const config = await readConfig(file);
    const host = await CommandHost.load(config, undefined, level);
    const load: Offer['load'] = async (command, input) =>
      command.dryRun
        ? CommandHost.load(await withDryRunStore(command, config, input), undefined, level)
        : host;
    const isBuiltIn = ({ name }: LoadedPlugin) => BUILT_IN_COMMANDS.some(({ use }) => use === name);
    const offers = host.plugins
      .filter((plugin) => !isBuiltIn(plugin))
      .flatMap(({ name: owner, instance }) =>
        (instance?.commands ?? []).map((command) => ({ command, owner, load })),
      );
    if (!offers.some(({ command }) => startsWith(command, word)))
      for (const plugin of host.plugins)
        if (plugin.failures.length > 0) tell(rejection(plugin, plugin.failures));
    return offers;
  } catch (error) {
    const cause = error instanceof StartupError ? error.message : describeThrown(error);
    tell(`The commands of the config's plugins could not be loaded. ${cause}`);
    return [];
  }
}

function startsWith({ name }: PluginCommand, word: string | undefined): boolean {
  return name.split(' ')[0] === word;
}

function declare(
  { program, describe, logLevel, end }: CommandLine,
  offer: Offer,
  start: (typed: CommandInput) => Promise<number>,
): void {
  const { name, description, args = {}, flags = {}, example = name, group } = offer.command;
  const { dryRun, serveFlags, editsConfig } = offer.command;
  let command = program;
  for (const word of name.split(' ')) {
    const parent = command;
    // So that --config may also stand between the words.
    if (parent !== program && parent.options.length === 0)
      parent.addOption(new Option('--config <file>').hideHelp());
    command = parent.commands.find((one) => one.name() === word) ?? parent.command(word);
    if (parent !== program && !parent.description())
      parent.summary(`Has the subcommands: ${parent.commands.map((one) => one.name()).join(', ')}.`);
  }
  if (group && command.parent !== program) command.parent?.summary('').description(group);
  describe(command.summary(''), description, ...[example].flat());
  if (IGNORE_CONFIG.includes(name)) ignoreConfig(command);
  for (const [syntax, help] of Object.entries(args)) command.argument(syntax, help);
  for (const [syntax, help] of Object.entries(flags)) {
    if (syntax.endsWith('>...')) command.option(syntax.slice(0, -3), help, repeated);
    else command.option(syntax, help);
  }
  const hasOwnLevel = command.options.some(({ long }) => long === '--log-level');
  if (!hasOwnLevel) command.addOption(logLevel());
  if (dryRun)
    command.option('--current <file>', 'the config in use, whose store is read if --config has none');
  const ofServe = program.commands.find((one) => one.name() === 'serve')?.options ?? [];
  for (const option of serveFlags ? ofServe : [])
    if (!command.options.some(({ long }) => long === option.long)) command.addOption(option);
  const serving = async () => {
    const flags = command.optsWithGlobals();
    // Without `serveFlags`, a flag such as --port is the command's own.
    return (await import('./serving.js')).servingOf(
      ofServe,
      serveFlags ? flags : { config: flags.config },
      editsConfig,
    );
  };
  command.action(() => {
    const values = command.registeredArguments.map((one, at) => [one.name(), command.processedArgs[at]]);
    const { config, ...given } = command.optsWithGlobals();
    if (!hasOwnLevel) delete given.logLevel;
    return end(start({ input: { ...given, ...Object.fromEntries(values) }, serving }));
  });
}

async function run(rivals: Offer[], { input, serving }: CommandInput, output: Writable): Promise<number> {
  const [{ command, owner, load }, other] = rivals as [Offer, Offer?];
  if (other) {
    const clash = `The plugins "${owner}" and "${other.owner}" both have the command "${command.name}".`;
    throw badSetup('config-invalid', `${clash} Run it with a config that has only one of them.`);
  }
  const host = await load(command, input);
  const plugin = host.plugins.find(({ name }) => name === owner) as LoadedPlugin;
  const mask = (text: string) => plugin.instance?.secrets.unlogged.mask(text) ?? text;
  try {
    return await host.run(plugin, command, {
      input,
      serving,
      print: (text) => void output.write(shown(`${text}\n`, process.stdout)),
      async stream(pieces) {
        for await (const piece of pieces) {
          const text = process.stdout.isTTY ? escapeControls(piece) : piece;
          if (await new Promise((failed) => output.write(text, failed))) return;
        }
      },
      tell: (text) => tell(mask(text)),
    });
  } catch (error) {
    if (error instanceof StartupError) throw error;
    tell(mask(isToolError(error) || error instanceof StoreError ? messageOf(error) : describeThrown(error)));
    return 1;
  }
}
