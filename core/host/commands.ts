// Runs a plugin's command: it starts what the command injects, and no other service or source.
import type { Logger } from 'pino';
import { CommandAudit } from '../audit/command.js';
import { systemUser } from '../authoring/commands.js';
import type { Plugin } from '../authoring/plugin.js';
import { BUILT_IN_COMMANDS, type BuiltInCommands } from '../config/commands.js';
import type { PluginEntry } from '../config/plugin-entry.js';
import type { Config } from '../config/schema.js';
import { builtInAuditors, feature } from '../config/shorthand.js';
import { messageOf } from '../diagnostics/location.js';
import { createLog } from '../diagnostics/log.js';
import { badPlugin } from '../diagnostics/startup-error.js';
import { commandOf, type PluginCommand } from '../loader/commands.js';
import { importModule } from '../loader/import.js';
import { type LoadedPlugins, loadPlugins } from '../loader/load-plugins.js';
import type { LoadedPlugin } from '../loader/loaded-plugin.js';
import type { CommandContext } from '../model/commands.js';
import { joinExtensions, type PluginHook } from '../model/hooks.js';
import { Stores } from '../store/index.js';
import { rejection } from './admission.js';
import type { DryHost } from './dry-run.js';
import { offlineEnvironment } from './survey.js';

const IMPORT_MS = 30_000;
const DISPOSE_MS = 3000;

/** What a built-in plugin declares. It needs no config. */
export async function builtInCommands({ use }: BuiltInCommands): Promise<PluginCommand[]> {
  const { commands = [] } = (await importModule(use, IMPORT_MS)).default as Plugin;
  return commands.map((target) => commandOf(target, use));
}

/** Plugins that are imported, with nothing started. */
export class CommandHost {
  /** With `only`, nothing of the user's is loaded, so that nothing of theirs can stop the command. */
  static async load(config: Config, only?: BuiltInCommands, level?: string): Promise<CommandHost> {
    const log = await createLog(level ?? (config.log.level === 'info' ? 'warn' : config.log.level));
    const stores = new Stores(config, log);
    const load = (entries?: readonly PluginEntry[]) =>
      loadPlugins(
        entries ? { ...config, providers: [], auth: undefined } : config,
        offlineEnvironment(config, log, stores),
        [],
        entries,
      );
    const loaded = await load(
      only &&
        BUILT_IN_COMMANDS.filter(({ use }) => only.needs?.includes(use))
          .concat(only)
          .flatMap(({ use, options }) => feature(use, options(config), use)),
    );
    return new CommandHost(config, log, stores, loaded, only && (() => load(builtInAuditors(config))));
  }

  /** Every set of plugins that was loaded. They are stopped in reverse order. */
  private readonly loads: LoadedPlugins[];

  /** `loadAuditors` gives the plugins whose `audit` hooks get the command's lines, if they are not in `loaded`. */
  private constructor(
    private readonly config: Config,
    private readonly log: Logger,
    private readonly stores: Stores,
    private readonly loaded: LoadedPlugins,
    private readonly loadAuditors?: () => Promise<LoadedPlugins>,
  ) {
    this.loads = [loaded];
  }

  get plugins(): readonly LoadedPlugin[] {
    return this.loaded.plugins;
  }

  /** Gives the exit status. A host runs one command, and then stops. */
  async run(
    plugin: LoadedPlugin,
    { name, target, dryRun, serveFlags, editsConfig }: PluginCommand,
    terminal: Omit<CommandContext, 'user' | 'audit' | 'dryRun' | 'config'>,
  ): Promise<number> {
    const { instance, failures } = plugin;
    if (!instance || failures.length > 0) throw badPlugin('plugin-rejected', rejection(plugin, failures));
    const [command, started] = [{ name, plugin: plugin.name, user: systemUser() }, performance.now()];
    const audit = new CommandAudit(this.config, this.log, () => this.startAuditHooks(), terminal.tell);
    let dryHost: Promise<DryHost> | undefined;
    const startDryRun = () => {
      if (!dryRun) throw new TypeError('ctx.dryRun needs `dryRun: true` in @Command.');
      dryHost ??= import('./dry-run.js').then(({ DryHost }) =>
        DryHost.start(this.config, this.log, this.stores),
      );
      return dryHost;
    };
    const ctx: CommandContext = {
      ...terminal,
      dryRun: startDryRun,
      config: async () => {
        if (!editsConfig) throw new TypeError('ctx.config needs `editsConfig: true` in @Command.');
        return (await import('./editable-config.js')).editableConfig(this.config, this.log, this.stores);
      },
      user: command.user,
      audit: (fields, outcome) =>
        audit.record({ command, started }, fields, instance.secrets.unlogged, outcome === 'error'),
    };
    const usesNoStore = BUILT_IN_COMMANDS.some(
      ({ use, usesDefaults }) => usesDefaults && use === plugin.name,
    );
    if (!serveFlags && !editsConfig && !usesNoStore) ctx.tell(`Store: ${this.stores.host.name}`);
    try {
      const status = await instance.runCommand(target, ctx);
      return Number.isInteger(status) ? Number(status) : 0;
    } finally {
      await dryHost?.then(
        (host) => host.stop(),
        () => {},
      );
      await audit.close();
      for (const { startOrder, shared } of this.loads.toReversed()) {
        for (const one of startOrder.toReversed()) await one.instance?.stop(DISPOSE_MS);
        await shared.services.stop(DISPOSE_MS);
      }
      await this.stores.close();
    }
  }

  /** The command's change has been made, so a plugin that fails here is only logged. */
  private async startAuditHooks(): Promise<PluginHook<'audit'>[]> {
    const warn = (why: string, plugin?: string) =>
      void this.log.warn({ plugin }, `audit hooks miss the command's line: ${why}`);
    const others = await this.loadAuditors?.().catch((error) => warn(messageOf(error)));
    if (others) this.loads.push(others);
    const { plugins = [] } = (this.loadAuditors ? others : this.loaded) ?? {};
    const started = await Promise.all(
      plugins.map(async ({ name, definition, instance, failures }) => {
        try {
          if (failures.length > 0 && definition?.hooks?.length) throw new Error(failures.join(' '));
          await instance?.startHooks('audit');
          return instance?.extensions ?? [];
        } catch (error) {
          return warn(messageOf(error), name) ?? [];
        }
      }),
    );
    return [...joinExtensions(started.flat()).hooks.audit];
  }
}
