// `check --format github`: workflow annotations for GitHub Actions.
import type { Finding } from '../../rules/index.js';
import { printable } from './printable.js';
import { notesOn, ownerOf, type ReportOptions, shownPath, summaryOf } from './wording.js';

/** One workflow annotation for each finding and each plugin that did not load, then the summary as a plain line. */
export function formatGithub(findings: readonly Finding[], options: ReportOptions): string {
  const { rejections = [] } = options;
  return [
    ...findings.map(annotationOf),
    ...rejections.map((text) => `::error title=rejected plugin::${text.split('\n').map(asData).join('%0A')}`),
    ...(findings.length === 0 && rejections.length > 0
      ? []
      : [summaryOf(findings, options), ...notesOn(findings, options)]),
  ].join('\n');
}

function annotationOf(finding: Finding): string {
  const { severity, rule, message, fix, location } = finding;
  const place = location ? `file=${asProperty(shownPath(location.file))},line=${location.line},` : '';
  const body = `${asData(`${ownerOf(finding)}: ${message}`)}${fix && `%0AFix: ${asData(fix)}`}`;
  return `::${severity === 'error' ? 'error' : 'warning'} ${place}title=${asProperty(rule)}::${body}`;
}

function asData(text: string): string {
  return printable(text).replaceAll('%', '%25');
}

function asProperty(text: string): string {
  return asData(text).replaceAll(':', '%3A').replaceAll(',', '%2C');
}
