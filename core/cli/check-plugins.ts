// Runs `check` on the configured plugins. It is imported lazily, so that `check --file` does not load the host.
import type { Config } from '../config/schema.js';
import { createLog } from '../diagnostics/log.js';
import { rejection } from '../host/admission.js';
import { survey } from '../host/survey.js';
import { describePlugin } from '../loader/loaded-plugin.js';
import { subjectOf } from '../registry/rule-check.js';
import type { Finding, Subject } from '../rules/index.js';

export interface CheckResult {
  readonly findings: readonly Finding[];
  /** The tools that were judged, to count them and their tokens. */
  readonly tools: readonly Subject[];
  /** A message for each plugin that failed to load or is down, and so was not fully checked. */
  readonly rejections: readonly string[];
  /** A message for each source that is up, but whose tools for each caller could not be listed. */
  readonly unchecked?: readonly string[];
}

export async function checkPlugins(config: Config): Promise<CheckResult> {
  const { plugins, findings } = await survey(config, await createLog(config.log.level), 'check');
  return {
    findings,
    tools: plugins.flatMap(({ judged }) =>
      judged.filter(({ kind }) => kind === 'tool').map((entry) => subjectOf(entry)),
    ),
    unchecked: plugins.flatMap(({ plugin, state, audience }) =>
      audience?.unread && state.state !== 'down'
        ? `The tools that "${plugin.name}" lists to each caller were not checked. ${audience.unread}`
        : [],
    ),
    rejections: plugins.flatMap(({ plugin, state }) => {
      if (plugin.failures.length > 0) return rejection(plugin, plugin.failures);
      return state.state === 'down'
        ? `${describePlugin(plugin)} is down, so it was not checked:\n  ${state.reason}`
        : [];
    }),
  };
}
