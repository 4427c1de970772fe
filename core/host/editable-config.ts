// Implements `ctx.config()`, for a command that edits the config.
import type { Logger } from 'pino';
import { TRIAL_KEYS } from '../config/editable.js';
import { isFile, readLayer } from '../config/file.js';
import { withImports } from '../config/layers.js';
import { defaultPlugins, parseConfig } from '../config/parse.js';
import { expandPlaceholders } from '../config/placeholders.js';
import { readConfig } from '../config/read.js';
import type { Config } from '../config/schema.js';
import { mountedFiles } from '../config/shorthand.js';
import { messageOf } from '../diagnostics/location.js';
import { extensionsOf } from '../loader/loaded-plugin.js';
import type { EditableConfig, TriedPlugin } from '../model/editable-config.js';
import { placeholdersIn } from '../model/personal.js';
import { lockPath } from '../registry/lock/file.js';
import type { Stores } from '../store/index.js';
import { reasonsToReject } from './admission.js';
import { toolsOf } from './inventory/tools.js';
import { Supervisor } from './supervisor.js';
import { offlineEnvironment } from './survey.js';
import { whyWithheld, withholders } from './withheld-plugins.js';

export async function editableConfig(config: Config, log: Logger, stores: Stores): Promise<EditableConfig> {
  const file = String(config.file);
  const refuse = (mistake: Error) => {
    throw mistake;
  };
  return {
    file,
    layers: isFile(file) ? await withImports(await readLayer(file), [], refuse) : [],
    mounted: mountedFiles(config),
    defaultPlugins: defaultPlugins(false, file),
    isLocked: config.lock === 'enforce' || (config.lock !== 'off' && isFile(lockPath(config))),
    mistake: () => readConfig(file).then(() => undefined, messageOf),
    // The result has all that a warning would say.
    try: (part) =>
      tryPart(part, config, log.level === 'warn' ? log.child({}, { level: 'error' }) : log, stores),
  };
}

async function tryPart(part: object, config: Config, log: Logger, stores: Stores): Promise<TriedPlugin[]> {
  const { value } = expandPlaceholders(part, { file: String(config.file) });
  const alone: Config = {
    ...parseConfig({ plugins: [], ...Object(value) }, config.file),
    ...Object.fromEntries(TRIAL_KEYS.map((key) => [key, config[key]])),
    ...(placeholdersIn(value).length > 0 && { auth: config.auth, store: config.store }),
    setsLoadMs: config.setsLoadMs,
    lock: 'off',
  };
  const supervisor = await Supervisor.start(alone, offlineEnvironment(alone, log, stores), 'check');
  try {
    const { registry } = supervisor;
    const asked = withholders(supervisor.livePlugins);
    for (const { instance } of asked)
      for (const name of ['withhold', 'withholdPlugin'] as const) await instance?.startHooks(name);
    registry.withholdBy(extensionsOf(asked).hooks.withhold);
    const own = supervisor.plugins.filter(({ settings }) => !settings.isFeature);
    return await Promise.all(
      own.map(async (plugin) => {
        const state = await supervisor.stateOf(plugin);
        const reason = 'reason' in state ? state.reason : reasonsToReject(plugin, registry).join(' ');
        const failure = state.state === 'up' ? undefined : reason || 'It has not started.';
        return {
          name: plugin.name,
          options: plugin.instance?.spec.options,
          failure: failure && (plugin.instance?.secrets.unlogged.mask(failure) ?? failure),
          withheld: whyWithheld(plugin, supervisor.plugins, asked),
          tools: (await toolsOf(registry, [plugin], undefined, () => undefined)).tools,
          findings: registry.findings.filter((one) => one.plugin === plugin.name),
        };
      }),
    );
  } finally {
    await supervisor.stop();
  }
}
