// Stops startup when a required plugin is rejected, and words the reasons.
import type { Logger } from 'pino';
import type { Config } from '../config/schema.js';
import { badPlugin } from '../diagnostics/startup-error.js';
import { describePlugin, type LoadedPlugin } from '../loader/loaded-plugin.js';
import { describeFinding } from '../registry/findings.js';
import type { Registry } from '../registry/index.js';
import { isError } from '../registry/rule-check.js';

/** Logs the rules' warnings. Throws, with every reason, if a required plugin is not among `admitted`. */
export function assertAdmitted(
  plugins: readonly LoadedPlugin[],
  admitted: readonly LoadedPlugin[],
  registry: Registry,
  config: Config,
  log: Logger,
): void {
  for (const finding of registry.findings.filter((one) => !isError(one))) {
    log.warn({ plugin: finding.plugin, tool: finding.tool, rule: finding.rule }, describeFinding(finding));
  }
  const refusals = plugins
    .filter((plugin) => plugin.required && !admitted.includes(plugin))
    .map((plugin) => rejection(plugin, reasonsToReject(plugin, registry)));
  for (const mistake of registry.ownFindings.filter(isError).map(describeFinding)) {
    if (config.onInvalidPlugin === 'skip') log.error(mistake);
    else refusals.push(mistake);
  }
  if (refusals.length > 0) throw badPlugin('plugin-rejected', refusals.join('\n\n'));
}

export function reasonsToReject(plugin: LoadedPlugin, registry: Registry): string[] {
  return [...plugin.failures, ...registry.findingsOf(plugin).filter(isError).map(describeFinding)];
}

export function rejection(plugin: LoadedPlugin, reasons: readonly string[]): string {
  return [`${describePlugin(plugin)} was rejected:`, ...reasons].join('\n  ');
}
