import type { Finding } from '../../rules/index.js';
import { formatGithub } from './github.js';
import { printableJson } from './printable.js';
import { toSarif } from './sarif.js';
import { formatText } from './text.js';
import { type ReportOptions, totalsOf } from './wording.js';

export { printable } from './printable.js';
export type { ReportOptions } from './wording.js';

export type Format = 'text' | 'json' | 'github' | 'sarif';

/** The whole report, without a final newline. Text from a checked server is inert in every format. */
export function formatFindings(
  findings: readonly Finding[],
  format: Format,
  options: ReportOptions = {},
): string {
  const { rejections = [] } = options;
  switch (format) {
    case 'text':
      // With a plugin unloaded, "no problems" would mislead.
      return findings.length === 0 && rejections.length > 0 ? '' : formatText(findings, options);
    case 'github':
      return formatGithub(findings, options);
    case 'json':
      return printableJson(
        JSON.stringify(
          { findings, ...(rejections.length > 0 && { rejections }), summary: totalsOf(options) },
          null,
          2,
        ),
      );
    case 'sarif':
      return printableJson(JSON.stringify(toSarif(findings, options), null, 2));
  }
}
