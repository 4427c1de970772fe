// How the commands show calls. Everything in a line may be hostile, and is escaped even for a pipe.
import {
  type CommandContext,
  clip,
  formatTime,
  printable,
  printableJson,
  stringifyJson,
} from 'flowforge-mcp';
import type { Options } from '../options.js';
import { linesLost } from './gaps.js';
import type { CallHistory } from './history.js';
import type { CallRecord, CallRow } from './types.js';

export const CALL_HEADS: readonly string[] = [
  'ID',
  'TIME',
  'CALLER',
  'CALLED',
  'OUTCOME',
  'TOOK',
  'CHARS',
  'WHY',
];

/** On one line. */
export function cell(text: string, length = 100): string {
  return printable(clip(text, length));
}

/** The escapes are JSON's own, so it reads back as it was. */
export function inertJson(value: unknown, indent?: number): string {
  return printableJson(stringifyJson(value, indent));
}

export function formatMs(ms: number): string {
  return ms < 1000 ? `${Number(ms.toFixed(ms < 10 ? 1 : 0))} ms` : `${(ms / 1000).toFixed(1)} s`;
}

export function cellsOf(row: CallRow): string[] {
  const { tool, prompt, resource, route, command, asked, method } = row;
  return [
    row.id,
    String(formatTime(row.time)),
    cell(row.callerName ?? row.caller, 60),
    cell(tool ?? prompt ?? resource ?? route ?? command ?? asked ?? method ?? '-'),
    row.outcome,
    formatMs(row.durationMs),
    String(row.resultChars ?? '-'),
    cell(row.error ?? row.reason ?? '', 200),
  ];
}

/** The audit line, with what the history keeps besides. */
export function jsonOf({ row, details }: CallRecord): object {
  const claims = details.caller?.claims ?? {};
  return {
    ...(Object.keys(claims).length > 0 && { claims }),
    ...row,
    errorWithoutPayloads: undefined,
    ...(details.arguments && { arguments: details.arguments.value }),
    ...(details.result && { result: details.result.value }),
  };
}

/** Says what an answer may lack: a history altogether, or the lines of a gap. Gives whether there is a history. */
export async function tellWhatIsMissing(
  { tell }: Pick<CommandContext, 'tell'>,
  history: CallHistory,
  { isOn }: Options,
  since: number | undefined,
): Promise<boolean> {
  for (const { from, to, lines } of await history.gaps({ since }))
    tell(`The history has a gap: ${linesLost(lines)}, from ${formatTime(from)} to ${formatTime(to)}.`);
  if (!(await history.isEmpty())) return true;
  tell(
    isOn
      ? 'No calls have been recorded in this store yet.'
      : 'There is no history. To record calls, put `history: true` in the config.',
  );
  return false;
}
