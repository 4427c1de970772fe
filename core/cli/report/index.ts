// Formats the findings of `check` as text, JSON, GitHub annotations or SARIF.
import type { Finding } from '../../rules/index.js';
import { formatGithub } from './github.js';
import { printableJson } from './printable.js';
import { toSarif } from './sarif.js';
import { formatText } from './text.js';
import { type ReportOptions, totalsOf } from './wording.js';

export type Format = 'text' | 'json' | 'github' | 'sarif';

/** The whole report, without a final newline. Text from a checked server is escaped in every format. */
export function formatFindings(
  findings: readonly Finding[],
  format: Format,
  options: ReportOptions = {},
): string {
  const { rejections = [], unchecked = [] } = options;
  const json = (report: object) => printableJson(JSON.stringify(report, null, 2));
  switch (format) {
    case 'text':
      // If a plugin failed to load, "no problems" would mislead.
      return findings.length === 0 && rejections.length > 0 ? '' : formatText(findings, options);
    case 'github':
      return formatGithub(findings, options);
    case 'json':
      return json({
        findings,
        ...(rejections.length > 0 && { rejections }),
        ...(unchecked.length > 0 && { unchecked }),
        summary: totalsOf(options),
      });
    case 'sarif':
      return json(toSarif(findings, options));
  }
}
