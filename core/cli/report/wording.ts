import { isAbsolute, relative, sep } from 'node:path';
import type { Finding } from '../../rules/index.js';

export interface ReportOptions {
  /** Why plugins did not get as far as the rules, or not whole. */
  readonly rejections?: readonly string[];
  /** For the text format. Default: false. */
  readonly color?: boolean;
  /** Files inside this folder are shown relative to it. Default: the working folder. */
  readonly cwd?: string;
  /** How many tools were checked, for the summary. */
  readonly checked?: number;
  /** What their listing costs, by estimate. */
  readonly tokens?: number;
  /** How many findings the baseline has, which are left out. */
  readonly known?: number;
  /** Another's server was held to the FlowForge standard. */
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
  { tokens, known, suggestsEssential }: ReportOptions,
): string[] {
  const notes: string[] = [];
  if (tokens) notes.push(`The listing costs about ${tokens.toLocaleString('en-US')} tokens.`);
  if (known) notes.push(`The baseline has ${count(known, 'known problem')}, not shown.`);
  if (suggestsEssential && findings.length > 0) {
    notes.push(
      'These are the rules of the FlowForge standard. With --preset essential, only what breaks a client or misleads a model is an error.',
    );
  }
  return notes;
}

/** The same for programs. */
export function totalsOf({ checked, tokens, known }: ReportOptions): object | undefined {
  return checked ? { tools: checked, tokens, known } : undefined;
}

export function paramsOf({ param, params }: Finding): readonly string[] {
  return params ?? (param === undefined ? [] : [param]);
}

/** What a message names besides its parameters: a missing value or tool, or the words that were found. */
export function quotesOf(finding: Finding): string[] {
  const params = new Set(paramsOf(finding));
  const quotes = Array.from(finding.message.matchAll(/"([^"]*)"/g), ([, quote = '']) => quote);
  return quotes.filter((quote) => !params.has(quote));
}

export function ownerOf({ tool, plugin }: Finding): string {
  return (tool || '(unnamed)') + (plugin === undefined ? '' : ` (plugin ${plugin})`);
}

export function shownPath(file: string, { cwd = process.cwd() }: ReportOptions): string {
  if (!isAbsolute(file)) return file;
  const path = relative(cwd, file);
  return path.split(sep)[0] === '..' ? file : path.replaceAll(sep, '/');
}

export function count(n: number, noun: string): string {
  return `${n} ${noun}${n === 1 ? '' : 's'}`;
}
