import type { Finding } from '../../rules/index.js';
import { printable } from './printable.js';
import { ownerOf, type ReportOptions, shownPath, summaryOf } from './wording.js';

const STYLES = { bold: 1, dim: 2, red: 31, green: 32, yellow: 33 };

type Paint = (style: keyof typeof STYLES, text: string) => string;

export function formatText(findings: readonly Finding[], options: ReportOptions): string {
  const paint: Paint = (style, text) => (options.color ? `\x1b[${STYLES[style]}m${text}\x1b[0m` : text);
  const summary = summaryOf(findings, options);
  if (findings.length === 0) return paint('green', `✔ ${summary}`);

  const groups = new Map<string, string[]>();
  for (const finding of findings) {
    const owner = ownerOf(finding);
    const lines = groups.get(owner) ?? [paint('bold', printable(owner))];
    lines.push(...linesOf(finding, paint, options));
    groups.set(owner, lines);
  }
  const hasErrors = findings.some(({ severity }) => severity === 'error');
  const blocks = Array.from(groups.values(), (lines) => lines.join('\n'));
  return [...blocks, paint(hasErrors ? 'red' : 'yellow', `✖ ${summary}`)].join('\n\n');
}

function linesOf(
  { severity, message, rule, fix, location }: Finding,
  paint: Paint,
  options: ReportOptions,
): string[] {
  const label = severity === 'error' ? paint('red', 'error  ') : paint('yellow', 'warning');
  const detail = (name: string, text: string) => `           ${paint('dim', name)} ${printable(text)}`;
  return [
    `  ${label}  ${printable(message)}  ${paint('dim', rule)}`,
    detail('fix:', fix),
    ...(location ? [detail('at: ', `${shownPath(location.file, options)}:${location.line}`)] : []),
  ];
}
