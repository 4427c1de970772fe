import picomatch from 'picomatch';
import type { Logger } from 'pino';
import { Catalog } from '../catalog/catalog.js';
import type { Item } from '../catalog/item.js';
import type { Config } from '../config/schema.js';
import { shortPath } from '../diagnostics/location.js';
import { badPlugin, badSetup } from '../diagnostics/startup-error.js';
import type { Finding } from '../rules/index.js';
import { type Assembly, describePlugin, type LoadedPlugin } from './assemble.js';

const DISPOSE_MS = 3000;

export interface Launch {
  readonly catalog: Catalog;
  /** The config's, then each plugin's. */
  readonly instructions: string | undefined;
  /** Those that are running. */
  readonly plugins: readonly LoadedPlugin[];
  stop(): Promise<void>;
}

/** The plugins that may be served. Throws with every reason if one may not, unless the config says to skip it. */
export function admit({ plugins, findings }: Assembly, config: Config, log: Logger): LoadedPlugin[] {
  for (const finding of findings.filter(({ severity }) => severity === 'warn')) {
    log.warn({ plugin: finding.plugin, tool: finding.tool, rule: finding.rule }, describeFinding(finding));
  }
  const errors = new Map<string | undefined, string[]>();
  for (const finding of findings.filter(({ severity }) => severity === 'error')) {
    if (!errors.has(finding.plugin)) errors.set(finding.plugin, []);
    errors.get(finding.plugin)?.push(describeFinding(finding));
  }
  const admitted: LoadedPlugin[] = [];
  const rejections: string[] = [];
  for (const plugin of plugins) {
    const reasons = plugin.failures.concat((plugin.definition && errors.get(plugin.name)) ?? []);
    if (reasons.length === 0) admitted.push(plugin);
    else rejections.push(rejection(plugin, reasons));
  }
  refuse(rejections.concat(errors.get(undefined) ?? []), config, log);
  return admitted;
}

/** Starts the services of the admitted plugins. If that fails, it leaves nothing running. */
export async function launch(assembly: Assembly, config: Config, log: Logger): Promise<Launch> {
  const admitted = admit(assembly, config, log);
  const running: LoadedPlugin[] = [];
  const disposeMs = Math.min(DISPOSE_MS, config.limits.shutdownMs);
  const stop = async () => {
    for (const { container } of running.toReversed()) await container?.stop(disposeMs);
    await assembly.shared.stop(disposeMs);
  };
  try {
    await assembly.shared.start(config.limits.loadMs).catch((error) => {
      throw badSetup('provider-failed', `In the config's providers: ${error.message}`);
    });
    for (const plugin of admitted) {
      try {
        await plugin.container?.start(config.limits.loadMs);
        running.push(plugin);
      } catch (error) {
        await plugin.container?.stop(disposeMs);
        refuse([rejection(plugin, [(error as Error).message])], config, log);
      }
    }
  } catch (error) {
    await stop();
    throw error;
  }
  const instructions = [config, ...running.map(({ definition }) => definition)].flatMap(
    (part) => part?.instructions || [],
  );
  return {
    catalog: new Catalog(offered(running, config, log)),
    instructions: instructions.join('\n\n') || undefined,
    plugins: running,
    stop,
  };
}

/** The items that `tools.include`, `exclude` and `readOnly` leave. */
export function offered(plugins: readonly LoadedPlugin[], { tools }: Config, log: Logger): Item[] {
  const items = plugins.flatMap((plugin) => plugin.items);
  for (const glob of [...tools.include, ...tools.exclude].filter((glob) => glob !== '*')) {
    const matches = picomatch(glob);
    if (!items.some(({ kind, name }) => kind === 'tool' && matches(name)))
      log.warn(`no tool matches "${glob}"`);
  }
  const [included, excluded] = [picomatch(tools.include), picomatch(tools.exclude)];
  return items.filter(
    ({ kind, name, annotations }) =>
      kind !== 'tool' ||
      (included(name) && !excluded(name) && (!tools.readOnly || annotations?.readOnlyHint === true)),
  );
}

export function rejection(plugin: LoadedPlugin, reasons: readonly string[]): string {
  return [`${describePlugin(plugin)} was rejected:`, ...reasons].join('\n  ');
}

function refuse(messages: readonly string[], config: Config, log: Logger): void {
  if (config.onInvalidPlugin === 'skip') for (const message of messages) log.error(message);
  else if (messages.length > 0) throw badPlugin('plugin-rejected', messages.join('\n\n'));
}

function describeFinding({ tool, param, rule, message, fix, location }: Finding): string {
  const place = location ? ` (${shortPath(location.file)}:${location.line})` : '';
  return `${tool}${param ? `.${param}` : ''}${place} [${rule}]: ${message} ${fix}`;
}
