import type { Writable } from 'node:stream';
import { badPlugin, badSetup } from '../diagnostics/startup-error.js';
import { type Finding, runRules, type Subject } from '../rules/index.js';
import { type ConfigFlags, configFor } from './config-flags.js';
import { readListing } from './listing/index.js';
import { formatFindings } from './report/index.js';

export interface CheckFlags extends ConfigFlags {
  readonly file?: string;
  readonly url?: string;
  readonly header?: string[];
  readonly timeout: number;
  readonly format: 'text' | 'json' | 'github';
  readonly strict?: boolean;
}

export interface Verdict {
  readonly findings: readonly Finding[];
  /** The tools that were judged, to count them and their tokens. */
  readonly tools: readonly Subject[];
  /** Plugins that did not get as far as the rules, or not whole. */
  readonly rejections: readonly string[];
}

export async function check(command: string[], flags: CheckFlags, output: Writable): Promise<number> {
  const { file, url, header: headers = [], format, strict } = flags;
  const sources = [
    file !== undefined && { file },
    url !== undefined && { url, headers },
    command.length > 0 && { command },
  ].filter((source) => source !== false);
  if (sources.length > 1) throw badSetup('usage', 'Give only one of --file, --url and -- COMMAND.');
  if (headers.length > 0 && !url) throw badSetup('usage', '--header goes with --url.');
  const { findings, tools, rejections } = sources[0]
    ? await checkServer(sources[0], flags)
    : await (await import('./check-plugins.js')).checkPlugins(await configFor(flags));

  const color = process.stdout.isTTY && !process.env.NO_COLOR;
  const report = formatFindings(findings, format, {
    checked: tools.length,
    rejections,
    color,
    cwd: process.cwd(),
  });
  if (report) output.write(`${report}\n`);
  if (rejections.length > 0) throw badPlugin('plugin-rejected', rejections.join('\n\n'));
  return findings.some(({ severity }) => strict || severity === 'error') ? 1 : 0;
}

async function checkServer(source: Parameters<typeof readListing>[0], flags: CheckFlags): Promise<Verdict> {
  const { rules, siblings } = await configFor(flags);
  const subjects = await readListing(source, { timeoutMs: flags.timeout });
  // A config that was only found is about its own plugins, so pairs that this server lacks are not its fault.
  const pairs = siblings.filter((pair) => flags.config || subjects.some(({ name }) => pair.includes(name)));
  return {
    findings: runRules(subjects, { rules, siblings: pairs }),
    tools: subjects,
    rejections: [],
  };
}
