import type { Logger } from 'pino';
import type { Config } from '../config/schema.js';
import { assemble, type LoadedPlugin } from '../loader/assemble.js';
import { accidentalCopies } from '../loader/sharing.js';
import type { Entry, Kind } from '../model/entry.js';
import type { Snapshot } from '../model/snapshot.js';
import type { Withheld } from '../registry/findings.js';
import type { Pins } from '../registry/lock/pins.js';
import type { Finding } from '../rules/index.js';
import { Launch, type PluginState, type Purpose } from './launch.js';
import { hostServicesOn } from './notifier.js';

export interface SurveyedPlugin {
  readonly plugin: LoadedPlugin;
  readonly state: PluginState;
  /** Every entry that was judged and is not withheld, whether or not it is served. */
  readonly judged: readonly Entry[];
  readonly withheld: readonly Withheld[];
  readonly pins: Pins;
  /** The kinds that a source could not list, which it withholds under the name `*`. `pins` may lack any of them. */
  readonly unread: readonly { readonly kind: Kind; readonly reason: string }[];
}

export interface Survey {
  readonly plugins: readonly SurveyedPlugin[];
  readonly snapshot: Snapshot;
  readonly findings: readonly Finding[];
}

/**
 * What `serve` would offer. It starts the sources and what they inject, and stops them again. A rejected
 * plugin stops it as it would stop `serve`, except for `check`, which reports it.
 */
export async function survey(
  config: Config,
  log: Logger,
  purpose: Exclude<Purpose, 'serve'>,
): Promise<Survey> {
  for (const warning of config.warnings) log.warn(warning);
  const assembly = await assemble(config, { log, hostServices: hostServicesOn({ publish() {} }) });
  // The report of `check` has everything that would be logged.
  const launch = new Launch(
    assembly,
    config,
    purpose === 'check' ? log.child({}, { level: 'silent' }) : log,
    purpose,
  );
  const { registry } = launch;
  await launch.start(
    purpose !== 'check' ? launch.admit() : assembly.plugins.filter((plugin) => registry.reserve(plugin)),
  );
  try {
    const plugins = await Promise.all(
      assembly.plugins.map(async (plugin) => ({
        plugin,
        state: await launch.stateOf(plugin),
        judged: registry.judgedOf(plugin),
        withheld: registry.withheldOf(plugin),
        pins: registry.pinsOf(plugin),
        unread: (plugin.instance?.published.withheld ?? [])
          .filter(({ name }) => name === '*')
          .map(({ kind = 'tool', reason }) => ({ kind, reason })),
      })),
    );
    const findings = [
      ...assembly.plugins.flatMap((plugin) => registry.findingsOf(plugin)),
      ...registry.ownFindings,
      ...accidentalCopies(assembly.plugins),
    ];
    return { plugins, findings, snapshot: registry.snapshot };
  } finally {
    await launch.stop();
  }
}
