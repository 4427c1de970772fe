import type { Finding } from '../../rules/index.js';
import { type Paint, painter } from './paint.js';
import { printable } from './printable.js';
import {
  count,
  notesOn,
  ownerOf,
  paramsOf,
  quotesOf,
  type ReportOptions,
  shownPath,
  summaryOf,
} from './wording.js';

/** From this many on, findings that differ only in what they name are explained once. */
const FEWEST_REPEATS = 4;
const MOST_DETAILS = 8;
const INDENT = ' '.repeat(11);
const WIDTH = 120;

type Group = [Finding, ...Finding[]];

export function formatText(findings: readonly Finding[], options: ReportOptions): string {
  const paint = painter(options.color);
  const summary = summaryOf(findings, options);
  const notes = notesOn(findings, options)
    .map((note) => `\n  ${note}`)
    .join('');
  if (findings.length === 0) return paint('green', `✔ ${summary}`) + notes;

  const repeats = groupsOf(findings, shapeOf).filter((group) => group.length >= FEWEST_REPEATS);
  const repeated = new Set(repeats.flat());
  const singles = groupsOf(
    findings.filter((finding) => !repeated.has(finding)),
    ownerOf,
  );
  const blocks = [
    ...repeats.map((group) => repeatLines(group, paint, options)),
    ...singles.map((group) => [
      paint('bold', printable(ownerOf(group[0]))),
      ...group.flatMap((finding) => linesOf(finding, paint, options)),
    ]),
  ];
  const hasErrors = findings.some(({ severity }) => severity === 'error');
  const end = paint(hasErrors ? 'red' : 'yellow', `✖ ${summary}`) + notes;
  return [...blocks.map((lines) => lines.join('\n')), end].join('\n\n');
}

function groupsOf(findings: readonly Finding[], keyOf: (finding: Finding) => string): Group[] {
  const groups = new Map<string, Group>();
  for (const finding of findings) {
    const key = keyOf(finding);
    const group = groups.get(key);
    if (group) group.push(finding);
    else groups.set(key, [finding]);
  }
  return [...groups.values()];
}

function shapeOf({ rule, severity, message }: Finding): string {
  return `${rule} ${severity} ${message.replace(/"[^"]*"|\d+|\b(?:and|more)\b|s\b|[ ,]/g, '')}`;
}

function linesOf(finding: Finding, paint: Paint, options: ReportOptions): string[] {
  const { severity, message, rule, fix } = finding;
  const label = severity === 'error' ? paint('red', 'error  ') : paint('yellow', 'warning');
  const detail = (name: string, text: string) => `${INDENT}${paint('dim', name)} ${printable(text)}`;
  const place = placeOf(finding, options);
  return [
    `  ${label}  ${printable(message)}  ${paint('dim', rule)}`,
    ...(fix ? [detail('fix:', fix)] : []),
    ...(place ? [detail('at: ', place)] : []),
  ];
}

/** The first in full, and of the others only what sets them apart. */
function repeatLines([first, ...rest]: Group, paint: Paint, options: ReportOptions): string[] {
  const others = groupsOf(rest, ownerOf).map((group) => itemOf(group, first, options));
  return [
    paint('bold', `${printable(ownerOf(first))}, and ${count(rest.length, 'repeat')}`),
    ...linesOf(first, paint, options),
    `${INDENT}${paint('dim', 'also:')}`,
    ...wrapped(others.map(printable)),
  ];
}

/** One tool's repeats. A place is given where it is news, and in the first finding's file by its line alone. */
function itemOf(group: Group, first: Finding, options: ReportOptions): string {
  const details = group.slice(0, MOST_DETAILS).map((finding, i) => {
    const { location } = finding;
    const isNews = location && placeOf(finding, options) !== placeOf(group[i - 1] ?? first, options);
    const place =
      location?.file === first.location?.file ? `line ${location?.line}` : placeOf(finding, options);
    const params = paramsOf(finding);
    const named = [...params.slice(0, MOST_DETAILS), ...quotesOf(finding).map((quote) => `"${quote}"`)];
    return [...named, params.length > MOST_DETAILS && '…', isNews && `(${place})`].filter(Boolean).join(' ');
  });
  const more = group.length > MOST_DETAILS ? `and ${group.length - MOST_DETAILS} more` : '';
  return `${[ownerOf(group[0]), details.filter(Boolean).join(', '), more].filter(Boolean).join(' ')};`;
}

function wrapped(items: readonly string[]): string[] {
  const lines: string[] = [];
  for (const item of items) {
    const last = lines.at(-1);
    if (last && last.length + item.length < WIDTH) lines[lines.length - 1] = `${last} ${item}`;
    else lines.push(`${INDENT}  ${item}`);
  }
  return lines;
}

function placeOf({ location }: Finding, options: ReportOptions): string | undefined {
  return location && `${shownPath(location.file, options)}:${location.line}`;
}
