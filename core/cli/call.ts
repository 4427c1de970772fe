// The `call` command: starts the plugins, calls one tool through a real client, and stops them.
import type { Writable } from 'node:stream';
import type { Config } from '../config/schema.js';
import { createLog } from '../diagnostics/log.js';
import { badSetup, type StartupError } from '../diagnostics/startup-error.js';
import { Engine } from '../host/engine.js';
import type { CallToolResult } from '../model/mcp.js';
import { errorResult, Failure } from '../model/outcome.js';
import { suggestionFor } from '../pipeline/suggestion.js';
import { reasonFor } from '../registry/findings.js';
import { connectInProcess } from '../testing/connect.js';
import { argumentsFor, readArguments } from './call-arguments.js';
import { rootOf } from './call-client.js';
import { type CallFlags, callAndReport } from './call-report.js';
import { toolToCall } from './call-target.js';
import { commandConfig } from './config-flags.js';

export async function call(name: string, flags: CallFlags, output: Writable): Promise<number> {
  if (flags.header ?? flags.keyHeader) throw badSetup('usage', '--header and --key-header go with --url.');
  const given = readArguments(flags);
  const untyped = argumentsFor(given);
  const roots = (flags.root ?? ['.']).map(rootOf);
  const config = await commandConfig(flags);
  const log = await createLog(config.log.level);
  let logStray = (err: unknown) => log.error({ err }, 'an error was thrown outside any call');
  process.on('unhandledRejection', (err) => logStray(err)).on('uncaughtException', (err) => logStray(err));

  // Without `audit` in the config, no audit line is logged: the user sees the outcome anyway.
  const engine = await Engine.start(
    { ...config, audit: config.audit ?? { to: () => {}, arguments: false }, keepsTasksApart: true },
    log,
    // Mounted servers get roots at startup only with --root, or a file server would drop the folders in its `args`.
    { hasOneClient: flags.root !== undefined, startMode: 'onCall' },
  );
  logStray = (err) => engine.logStray(err);
  return callAndReport(flags, roots, output, async (settings, options) => {
    const entry = await toolToCall(engine, { name, arguments: untyped }, options);
    if (entry instanceof Failure) return errorResult(entry) as CallToolResult;
    if (!entry) throw await unknownTool(name, engine, config);
    // A redirect or a stand-in leads to another tool, whose schema is not that of these arguments.
    const isAsked = [entry.listing.name, entry.formerName].includes(name);
    const params = { name, arguments: isAsked ? argumentsFor(given, entry.listing.inputSchema) : untyped };
    return entry.task
      ? (await import('../testing/follow-task.js')).callAsTask(engine, settings, params, options)
      : (await connectInProcess(engine, settings)).callTool(params, options);
  }).finally(() => engine.stop());
}

async function unknownTool(name: string, { current }: Engine, config: Config): Promise<StartupError> {
  const { registry, plugins: loaded } = current.supervisor;
  const withheld = loaded.flatMap((plugin) => registry.withheldOf(plugin)).find((one) => one.name === name);
  if (withheld) return badSetup('tool-not-found', `"${name}" is withheld: ${reasonFor(withheld)}`);
  if (config.profile !== undefined && current.unnarrowed.get('tool', name))
    return badSetup('tool-not-found', `"${name}" is not in the profile "${config.profile}".`);
  const entry = loaded
    .flatMap((plugin) => registry.checkedOf(plugin))
    .find(({ listing }) => listing.name === name);
  if (entry) {
    const reason =
      entry.kind === 'tool'
        ? 'is not served: `tools` in the config leaves it out, or its plugin was skipped'
        : `is a ${entry.kind}, and call takes only tools`;
    return badSetup('tool-not-found', `"${name}" ${reason}.`);
  }
  const down: string[] = [];
  for (const plugin of loaded.filter(
    (one) => one.definition?.sources || current.supervisor.isDisabled(one),
  )) {
    const state = await current.supervisor.stateOf(plugin);
    if (state.state === 'down' || state.state === 'disabled')
      down.push(`It may be one of "${plugin.name}", which is ${state.state}: ${state.reason}`);
    if (state.state === 'starting' && current.supervisor.isLive(plugin))
      down.push(`It may be one of "${plugin.name}", which is starting. To wait longer, raise limits.loadMs.`);
  }
  if (down.length > 0) return badSetup('tool-not-found', [`There is no tool "${name}".`, ...down].join('\n'));
  const guess = suggestionFor(name, current.snapshotFor({ profile: config.profile }), undefined);
  const next = `flowforge-mcp list${config.profile ? ` --profile ${config.profile}` : ''} shows the tools.`;
  return badSetup('tool-not-found', `There is no tool "${name}".${guess} ${next}`);
}
