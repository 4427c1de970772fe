// The `check` command: runs the rules on the configured plugins, a saved listing or another server.
import type { Writable } from 'node:stream';
import type { Config } from '../config/schema.js';
import { badPlugin, badSetup } from '../diagnostics/startup-error.js';
import { type Finding, type Preset, runRules, type Severities, tokensOf } from '../rules/index.js';
import { readBaseline, writeBaseline } from './baseline.js';
import type { CheckResult } from './check-plugins.js';
import { type ConfigFlags, commandConfig, configFor } from './config-flags.js';
import { type ListingSource, readListing } from './listing/index.js';
import { type Format, formatFindings } from './report/index.js';

export interface CheckFlags extends ConfigFlags {
  readonly file?: string;
  readonly url?: string;
  readonly header?: string[];
  readonly timeout?: number;
  readonly preset?: Preset;
  readonly rule?: Severities;
  readonly baseline?: string;
  readonly updateBaseline?: boolean;
  readonly format: Format;
  readonly strict?: boolean;
}

export async function check(command: string[], flags: CheckFlags, output: Writable): Promise<number> {
  const source = sourceOf(command, flags);
  if (flags.updateBaseline && !flags.baseline)
    throw badSetup('usage', '--update-baseline goes with --baseline FILE.');
  const config = withFlags(await (source ? configFor : commandConfig)(flags), flags);
  const result = source
    ? await checkServer(source, config, flags)
    : await (await import('./check-plugins.js')).checkPlugins(config);
  const { tools, rejections, unchecked } = result;
  const findings = await newFindings(result, flags);

  const report = formatFindings(findings, flags.format, {
    checked: tools.length,
    tokens: tools.reduce((sum, tool) => sum + tokensOf(tool), 0),
    known: flags.baseline === undefined ? undefined : result.findings.length - findings.length,
    suggestsEssential: source !== undefined && config.preset !== 'essential',
    rejections,
    unchecked,
  });
  if (report) output.write(`${report}\n`);
  if (rejections.length > 0) throw badPlugin('plugin-rejected', rejections.join('\n\n'));
  return findings.some(({ severity }) => flags.strict || severity === 'error') ? 1 : 0;
}

function sourceOf(
  command: string[],
  { file, url, header: headers = [] }: CheckFlags,
): ListingSource | undefined {
  const sources = [
    file !== undefined && { file },
    url !== undefined && { url, headers },
    command.length > 0 && { command },
  ].filter((source) => source !== false);
  if (sources.length > 1) throw badSetup('usage', 'Give only one of --file, --url and -- COMMAND.');
  if (headers.length > 0 && !url) throw badSetup('usage', '--header goes with --url.');
  return sources[0];
}

/** A place that can set rules: the config, a plugin's entry or one of its overrides. */
interface Level {
  readonly preset?: Preset;
  readonly rules?: Severities;
  readonly overrides?: Readonly<Record<string, Level>>;
}

/** Applies --preset and --rule at every level, since an entry's own setting would otherwise win. */
function withFlags(config: Config, { preset, rule }: CheckFlags): Config {
  const withRules = <T extends Level>(level: T): T => ({ ...level, rules: { ...level.rules, ...rule } });
  const flagged = <T extends Level>(level: T): T => ({
    ...withRules(level),
    ...(preset && { preset }),
    ...(level.overrides && { overrides: mapValues(level.overrides, withRules) }),
  });
  const { plugins, mcpServers, apis } = config;
  return {
    ...flagged(config),
    plugins: plugins.map(flagged),
    mcpServers: mcpServers && mapValues(mcpServers, flagged),
    apis: apis && mapValues(apis, flagged),
  };
}

function mapValues<T>(record: Readonly<Record<string, T>>, change: (value: T) => T): Record<string, T> {
  return Object.fromEntries(Object.entries(record).map(([key, value]) => [key, change(value)]));
}

async function checkServer(
  source: ListingSource,
  { preset, rules, siblings, limits }: Config,
  flags: CheckFlags,
): Promise<CheckResult> {
  const tools = await readListing(source, { timeoutMs: flags.timeout, limits });
  // Without --config, the config that was found describes its own plugins, so ignore `siblings` that this server lacks.
  const pairs = siblings.filter((pair) => flags.config || tools.some(({ name }) => pair.includes(name)));
  return { findings: runRules(tools, { preset, rules, siblings: pairs }), tools, rejections: [] };
}

async function newFindings(
  { findings, rejections }: CheckResult,
  { baseline, updateBaseline }: CheckFlags,
): Promise<readonly Finding[]> {
  if (baseline === undefined) return findings;
  if (!updateBaseline) {
    const isKnown = readBaseline(baseline);
    return findings.filter((finding) => !isKnown(finding));
  }
  // The file would lose the findings of a plugin that did not load.
  if (rejections.length > 0) return findings;
  await writeBaseline(baseline, findings);
  return [];
}
