// Words the result of a script: what it returned and logged, or why it failed and which calls had run.
import { clip, type Reply, reply } from 'flowforge-mcp';
import type { CallRecord, Calls } from './calls.js';
import type { Failure } from './messages.js';
import type { Outcome } from './script.js';

const LIST_CHARS = 2000;
const PAGING = /^[\w -]*(page|total)[\w -]*:/i;

const HEADINGS: Record<CallRecord['state'], string> = {
  succeeded: 'Calls that had already run, and are not undone',
  failed: 'Calls that failed',
  running: 'Calls that were cut short, and may have run',
};

export function report({ returned, isImplicit, failure, log }: Outcome, { made }: Calls): Reply {
  const value = isImplicit && log.length > 0 ? undefined : returned;
  const main = failure ? `${describeFailure(failure)}\n${describeCalls(made)}` : value;
  const logged = log.length > 0 ? log.join('\n') : undefined;
  const [text = `The script returned and logged nothing. Calls made: ${made.length}.`, ...others] = [
    main,
    logged !== undefined && main !== undefined ? `Logged:\n${logged}` : logged,
  ].filter((part) => part !== undefined);
  const content = [...others, ...describeNotes(made)].map((text) => ({ type: 'text' as const, text }));
  return reply({ text, content, isError: failure !== undefined });
}

function describeFailure({ message, line }: Failure): string {
  return `The script failed${line ? ` at line ${line}` : ''}: ${message}`;
}

function describeCalls(made: readonly CallRecord[]): string {
  const lists = Object.entries(HEADINGS).flatMap(([state, heading]) => {
    const calls = made.filter((call) => call.state === state);
    const lines = calls.map(({ label, error }) => (error ? `${label}: ${error}` : label));
    const summary = (from: number) => countByName(calls.slice(from));
    return calls.length > 0 ? `${heading} (${calls.length}):\n${list(lines, summary)}` : [];
  });
  return lists.join('\n') || 'No call had run.';
}

function countByName(calls: readonly CallRecord[]): string {
  const counts = new Map<string, number>();
  for (const { name } of calls) counts.set(name, (counts.get(name) ?? 0) + 1);
  return [...counts].map(([name, count]) => `${name} ×${count}`).join(', ');
}

/** A script sees only a result's value, so a warning beside it would otherwise be lost. */
function describeNotes(made: readonly CallRecord[]): string[] {
  const shape = (text: string) => text.replace(/\d+/g, '');
  const lastOfShape = new Map(made.map((call) => [shape(call.label), call]));
  const lines = made.flatMap((call) =>
    call.notes
      // A script that has asked for page 2 must not be told that page 1 was not all.
      .filter((note) => !PAGING.test(note) || lastOfShape.get(shape(call.label)) === call)
      .map((note) => [`${call.name} ${shape(note)}`, `${call.label}: ${note}`] as const),
  );
  // Of notes that differ only in their numbers, the last is kept.
  const distinct = [...new Map(lines).values()];
  return distinct.length > 0 ? [`Notes from the calls:\n${list(distinct)}`] : [];
}

/** As many lines as fit, and then the count of the others, with their `summary`. */
function list(lines: readonly string[], summary?: (from: number) => string): string {
  let chars = 0;
  const shown = lines.filter((line) => {
    chars += line.length;
    return chars <= LIST_CHARS;
  });
  const more = lines.length - shown.length;
  if (more > 0) shown.push(`and ${more} more${summary ? `: ${clip(summary(shown.length), 500)}` : ''}`);
  return shown.map((line) => `- ${line}`).join('\n');
}
