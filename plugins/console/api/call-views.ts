// What of a recorded call leaves the server. Only `payloadsOf` gives arguments or a result.
import { stringifyJson } from 'flowforge-mcp';
import type { ConsoleUser } from './api.js';
import type {
  CallList,
  CallSummary,
  KeptValue,
  Payload,
  Payloads,
  RecordedCall,
  RecordedLine,
} from './calls-types.js';

const SUMMARY = new Set<string>([
  'id',
  'time',
  'requestId',
  'parent',
  'caller',
  'callerName',
  'profile',
  'method',
  'plugin',
  'tool',
  'prompt',
  'resource',
  'route',
  'command',
  'asked',
  'outcome',
  'durationMs',
  'error',
  'reason',
  'resultChars',
  'target',
] satisfies (keyof CallSummary)[]);

/** A failure's message may repeat the arguments. */
export function seenBy<Line extends RecordedLine>(user: ConsoleUser, line: Line): Line {
  const { errorWithoutPayloads: error } = line;
  return error === undefined || user.can('payloads') ? line : { ...line, error };
}

export function summaryOf(user: ConsoleUser, line: RecordedLine): CallSummary {
  const fields = Object.entries(seenBy(user, line));
  return Object.fromEntries(fields.filter(([name]) => SUMMARY.has(name))) as CallSummary;
}

export function listOf(user: ConsoleUser, { rows, next, head }: CallList): CallList {
  return { rows: rows.map((row) => summaryOf(user, row)), next, head };
}

/** What a summary leaves out, such as the fields that plugins add. */
export function fieldsOf({
  arguments: _,
  errorWithoutPayloads,
  ...line
}: RecordedLine): Record<string, string> {
  const rest = Object.entries<unknown>(line).filter(
    ([name, value]) => !SUMMARY.has(name) && value !== undefined,
  );
  return Object.fromEntries(rest.map(([name, value]) => [name, textOf(value)]));
}

function textOf(value: unknown): string {
  if (Array.isArray(value)) return value.map(textOf).join(', ');
  return typeof value === 'string' ? value : stringifyJson(value);
}

export function payloadsOf({ row, details }: RecordedCall): Payloads {
  const audited = row.arguments === undefined ? undefined : { value: row.arguments, altered: [] };
  return {
    arguments: payloadOf(details.arguments ?? audited, scriptIn),
    result: payloadOf(details.result, contentIn),
  };
}

function payloadOf(
  kept: KeptValue | undefined,
  textIn: (value: unknown) => string | undefined,
): Payload | undefined {
  return (
    kept && {
      json: stringifyJson(kept.value, 2),
      text: textIn(kept.value),
      isAltered: kept.altered.length > 0,
    }
  );
}

/** The only argument, if it has several lines. */
function scriptIn(args: unknown): string | undefined {
  const [only, ...others] = Object.values(args ?? {});
  return others.length === 0 && typeof only === 'string' && only.includes('\n') ? only : undefined;
}

function contentIn(result: unknown): string | undefined {
  const { content } = Object(result);
  const texts: unknown[] = Array.isArray(content) ? content.map((block) => block?.text) : [];
  return texts.length > 0 && texts.every((text) => typeof text === 'string') ? texts.join('\n\n') : undefined;
}
