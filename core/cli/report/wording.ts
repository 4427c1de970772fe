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
}

export function summaryOf(findings: readonly Finding[], { checked }: ReportOptions): string {
  const scope = checked === undefined ? '' : ` in ${count(checked, 'tool')}`;
  if (findings.length === 0) return `No problems${scope}.`;
  const errors = findings.filter(({ severity }) => severity === 'error').length;
  const warnings = findings.length - errors;
  return `${count(findings.length, 'problem')} (${count(errors, 'error')}, ${count(warnings, 'warning')})${scope}`;
}

export function ownerOf({ tool, plugin }: Finding): string {
  return (tool || '(unnamed)') + (plugin === undefined ? '' : ` (plugin ${plugin})`);
}

export function shownPath(file: string, { cwd = process.cwd() }: ReportOptions): string {
  if (!isAbsolute(file)) return file;
  const path = relative(cwd, file);
  return path.split(sep)[0] === '..' ? file : path.replaceAll(sep, '/');
}

function count(n: number, noun: string): string {
  return `${n} ${noun}${n === 1 ? '' : 's'}`;
}
