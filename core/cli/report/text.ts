// `check --format text`: findings grouped by tool, with repeated ones explained once.
import type { Finding } from '../../rules/index.js';
import { type Paint, painter } from '../terminal.js';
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

/** This many findings or more that differ only in the names that they quote are explained once. */
const FEWEST_REPEATS = 4;
const MAX_DETAILS = 8;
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
    ...repeats.map((group) => repeatLines(group, paint)),
    ...singles.map((group) => [
      paint('bold', printable(ownerOf(group[0]))),
      ...group.flatMap((finding) => linesOf(finding, paint)),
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

/** The same for findings whose messages differ only in quoted names, numbers and plurals. */
function shapeOf({ rule, severity, message }: Finding): string {
  return `${rule} ${severity} ${message.replace(/"[^"]*"|\d+|\b(?:and|more)\b|s\b|[ ,]/g, '')}`;
}

function linesOf(finding: Finding, paint: Paint): string[] {
  const { severity, message, rule, fix } = finding;
  const label = severity === 'error' ? paint('red', 'error  ') : paint('yellow', 'warning');
  const detail = (name: string, text: string) => `${INDENT}${paint('dim', name)} ${printable(text)}`;
  const place = placeOf(finding);
  return [
    `  ${label}  ${printable(message)}  ${paint('dim', rule)}`,
    ...(fix ? [detail('fix:', fix)] : []),
    ...(place ? [detail('at: ', place)] : []),
  ];
}

/** The first finding in full, then only the tool, parameters and place of each repeat. */
function repeatLines([first, ...rest]: Group, paint: Paint): string[] {
  const others = groupsOf(rest, ownerOf).map((group) => itemOf(group, first));
  return [
    paint('bold', `${printable(ownerOf(first))}, and ${count(rest.length, 'repeat')}`),
    ...linesOf(first, paint),
    `${INDENT}${paint('dim', 'also:')}`,
    ...wrapped(others.map(printable)),
  ];
}

/** One tool's repeats, as in `get_item id (line 9);`. A place is left out if it is the same as the one before. */
function itemOf(group: Group, first: Finding): string {
  const details = group.slice(0, MAX_DETAILS).map((finding, i) => {
    const { location } = finding;
    const isNewPlace = location && placeOf(finding) !== placeOf(group[i - 1] ?? first);
    const place = location?.file === first.location?.file ? `line ${location?.line}` : placeOf(finding);
    const params = paramsOf(finding);
    const named = [...params.slice(0, MAX_DETAILS), ...quotesOf(finding).map((quote) => `"${quote}"`)];
    return [...named, params.length > MAX_DETAILS && '…', isNewPlace && `(${place})`]
      .filter(Boolean)
      .join(' ');
  });
  const more = group.length > MAX_DETAILS ? `and ${group.length - MAX_DETAILS} more` : '';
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

function placeOf({ location }: Finding): string | undefined {
  return location && `${shownPath(location.file)}:${location.line}`;
}
