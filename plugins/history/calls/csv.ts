// Lines as CSV, in which a spreadsheet takes nothing for a formula.
import { stringify } from 'csv-stringify/sync';
import { escapeInvisible } from 'flowforge-mcp';
import type { CallRow } from './types.js';

const COLUMNS = [
  ...[
    'time',
    'requestId',
    'parent',
    'caller',
    'callerName',
    'issuer',
    'address',
    'profile',
    'client',
    'method',
  ],
  ...['plugin', 'tool', 'prompt', 'resource', 'route', 'command', 'asked', 'task', 'outcome', 'durationMs'],
  ...['resultChars', 'reason', 'error'],
  ...['id', 'target', 'policy', 'approval', 'approver', 'decision'],
];

/** Some spreadsheets skip leading spaces, and take the full-width signs as the plain ones. */
const FORMULA = /^(?:[\t\r\n]|\s*[=+\-@＝＋－＠])/;

export const CSV_HEADER: string = encode([COLUMNS]);

export function csvOf(rows: readonly CallRow[]): string {
  const cells = (row: CallRow) =>
    COLUMNS.map((column) => (column === 'time' ? new Date(row.time).toISOString() : inert(row[column])));
  return encode(rows.map(cells));
}

/** Controls are escaped too, since an export may be printed on a terminal. */
function inert(value: unknown): unknown {
  if (typeof value !== 'string') return value;
  const text = value.replace(/(?![\t\r\n])[\p{Cc}\p{Cs}\p{Bidi_Control}]/gu, escapeInvisible);
  return FORMULA.test(text.replace(/\p{Default_Ignorable_Code_Point}/gu, '')) ? `'${text}` : text;
}

function encode(records: unknown[][]): string {
  // Where `;` or a tab is the separator, either would start a new cell.
  return stringify(records, { record_delimiter: '\r\n', quoted_match: /[;\t\r\n]/ });
}
