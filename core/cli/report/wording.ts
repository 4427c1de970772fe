// The parts of a report that its formats share: the summary, and the names and paths in a finding.
import { isAbsolute, sep } from 'node:path';
import { shortPath } from '../../diagnostics/location.js';
import type { Finding } from '../../rules/index.js';
import { printable } from './printable.js';

export interface ReportOptions {
  /** A message for each plugin that failed to load or is down. */
  readonly rejections?: readonly string[];
  /** A message for each source that could not be listed in full, which does not fail the check. */
  readonly unchecked?: readonly string[];
  /** For the text format. Default: whether stdout is a terminal. */
  readonly color?: boolean;
  /** How many tools were checked, for the summary. */
  readonly checked?: number;
  /** The estimated token cost of their listing. */
  readonly tokens?: number;
  /** How many findings the baseline has, which are left out. */
  readonly known?: number;
  /** Adds a hint about `--preset essential`, for another server that was checked with the standard preset. */
  readonly suggestsEssential?: boolean;
}

export function summaryOf(findings: readonly Finding[], { checked, known }: ReportOptions): string {
  const scope = checked === undefined ? '' : ` in ${count(checked, 'tool')}`;
  if (findings.length === 0) return `No ${known ? 'new ' : ''}problems${scope}.`;
  const errors = findings.filter(({ severity }) => severity === 'error').length;
  const warnings = findings.length - errors;
  return `${count(findings.length, 'problem')} (${count(errors, 'error')}, ${count(warnings, 'warning')})${scope}`;
}

/** The lines that follow the summary. */
export function notesOn(
  findings: readonly Finding[],
  { tokens, known, suggestsEssential, unchecked = [] }: ReportOptions,
): string[] {
  const notes = unchecked.map((text) => printable(text));
  if (tokens) notes.push(`The listing costs about ${tokens.toLocaleString('en-US')} tokens.`);
  if (known) notes.push(`The baseline has ${count(known, 'known problem')}, not shown.`);
  if (suggestsEssential && findings.length > 0) {
    notes.push(
      'These are the rules of the FlowForge standard. With --preset essential, only what breaks a client or misleads a model is an error.',
    );
  }
  return notes;
}

/** The summary's numbers, for the JSON and SARIF formats. */
export function totalsOf({ checked, tokens, known }: ReportOptions): object | undefined {
  return checked ? { tools: checked, tokens, known } : undefined;
}

export function paramsOf({ param, params }: Finding): readonly string[] {
  return params ?? (param === undefined ? [] : [param]);
}

/** The quoted texts in a finding's message, other than its parameters, such as the name of a missing tool. */
export function quotesOf(finding: Finding): string[] {
  const params = new Set(paramsOf(finding));
  const quotes = Array.from(finding.message.matchAll(/"([^"]*)"/g), ([, quote = '']) => quote);
  return quotes.filter((quote) => !params.has(quote));
}

export function ownerOf({ tool, plugin }: Finding): string {
  return (tool || '(unnamed)') + (plugin === undefined ? '' : ` (plugin ${plugin})`);
}

/** Relative and with forward slashes, if the file is inside the working folder. */
export function shownPath(file: string): string {
  const path = shortPath(file);
  return isAbsolute(path) ? path : path.replaceAll(sep, '/');
}

export function count(n: number, noun: string): string {
  return `${n} ${noun}${n === 1 ? '' : 's'}`;
}
