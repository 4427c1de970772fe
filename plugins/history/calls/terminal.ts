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
    cell(whyOf(row).replace(/ *\n */g, ' '), 200),
  ];
}

/** Why it failed; or for a change, what it changed. */
function whyOf({ asked, reason, error, target, decision, requestedTool }: CallRow): string {
  // The client's message for a withheld tool says only that it is unknown.
  const failure = (asked && reason) || (error ?? reason);
  return failure ?? [decision, requestedTool, target].filter(Boolean).join(' ');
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

type Teller = Pick<CommandContext, 'tell'>;

/** Tells of the gaps that are not among `told`, and gives what to pass as `told` next time. */
export async function tellGaps(
  { tell }: Teller,
  history: CallHistory,
  since: number | undefined,
  told: readonly string[] = [],
): Promise<string[]> {
  const texts = (await history.gaps({ since })).map(
    ({ from, to, lines }) =>
      `The history has a gap: ${linesLost(lines)}, from ${formatTime(from)} to ${formatTime(to)}.`,
  );
  for (const text of texts) if (!told.includes(text)) tell(text);
  return texts;
}

/** Says what an answer may lack: a history altogether, or the lines of a gap. Gives whether there is a history. */
export async function tellWhatIsMissing(
  ctx: Teller,
  history: CallHistory,
  options: Options,
  since: number | undefined,
): Promise<boolean> {
  await tellGaps(ctx, history, since);
  return tellIfEmpty(ctx, history, options);
}

/** Gives whether there is a history. */
export async function tellIfEmpty(
  { tell }: Teller,
  history: CallHistory,
  { isOn }: Options,
): Promise<boolean> {
  if (!(await history.isEmpty())) return true;
  tell(
    isOn
      ? 'No calls have been recorded in this store yet.'
      : 'There is no history. To record calls, put `history: true` in the config.',
  );
  return false;
}
