// Reads the values of the commands' flags.
import { parseDuration, usageError } from 'flowforge-mcp';

/** `--since`, as epoch milliseconds. */
export function sinceIn(text: string | undefined): number | undefined {
  if (text === undefined) return undefined;
  const [, day] = /^(\d{4}-\d\d-\d\d)(T.+)?$/.exec(text) ?? [];
  // Date.parse takes February 31 for a day in March.
  const isDate = day !== undefined && new Date(day).toJSON()?.startsWith(day);
  const since = isDate ? Date.parse(text) : Date.now() - (parseDuration(text) ?? Number.NaN);
  if (!Number.isNaN(since)) return since;
  throw usageError(
    '--since takes a whole number and a unit (s, m, h, d or w), such as 1h, or a time such as 2027-01-31T09:00Z.',
  );
}

export function limitIn(text: string | undefined): number | undefined {
  if (text === undefined) return undefined;
  if (/^[1-9]\d{0,14}$/.test(text)) return Number(text);
  throw usageError('--limit takes a whole number above 0.');
}
