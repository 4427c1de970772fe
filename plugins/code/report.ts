// Words the result of a script: what it returned and logged, or why it failed and which calls had run.
import { clipList, type Reply, reply } from 'flowforge-mcp';
import type { CallRecord, Calls } from './calls.js';
import type { Failure } from './messages.js';
import { nextPageTest } from './paging.js';
import type { Outcome } from './script.js';

const LIST_CHARS = 2000;

/** A line of a list, and the calls that it stands for. */
type Line = readonly [string, readonly CallRecord[]];

const HEADINGS: Record<CallRecord['state'], string> = {
  succeeded: 'Calls that had already run, and are not undone',
  failed: 'Calls that failed',
  running: 'Calls that were cut short, and may have run',
};

export function report({ returned, isImplicit, failure, log }: Outcome, { made }: Calls): Reply {
  const value = isImplicit && log.length > 0 ? undefined : returned;
  const main = failure ? `${describeFailure(failure)}\n\n${describeCalls(made, failure)}` : value;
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

function describeCalls(made: readonly CallRecord[], { message }: Failure): string {
  const said = message.replace(/\s+/g, ' ');
  const detail = ({ error }: CallRecord) =>
    error ? `: ${said.includes(error.replace(/…$/, '')) ? 'as above' : error}` : '';
  const lists = Object.entries(HEADINGS).flatMap(([state, heading]) => {
    const calls = made.filter((call) => call.state === state);
    const lines = grouped(calls.map((call) => [call.label + detail(call), call])).map((same): Line => {
      const [first] = same;
      return [`${first.label}${same.length > 1 ? ` ×${same.length}` : ''}${detail(first)}`, same];
    });
    return calls.length > 0 ? `${heading} (${calls.length}):\n${list(lines)}` : [];
  });
  return lists.join('\n') || 'No call had run.';
}

/** A script sees only a result's value, so a warning beside it would otherwise be lost. */
function describeNotes(made: readonly CallRecord[]): string[] {
  const isFetched = nextPageTest(made);
  const noted = made.flatMap((call) =>
    call.notes.filter((note) => !isFetched(call, note)).map((note) => ({ ...call, note })),
  );
  const lines = grouped(noted.map((call) => [`${call.name} ${call.note}`, call])).map((same): Line => {
    const [{ label, note }] = same;
    return [`${label}${same.length > 1 ? ` and ${same.length - 1} more` : ''}: ${note}`, same];
  });
  return lines.length > 0 ? [`Notes from the calls:\n${list(lines)}`] : [];
}

/** The items of each key, in the order of their first. */
function grouped<T>(keyed: readonly (readonly [string, T])[]): [T, ...T[]][] {
  const groups = new Map<string, [T, ...T[]]>();
  for (const [key, item] of keyed) {
    const group = groups.get(key);
    if (group) group.push(item);
    else groups.set(key, [item]);
  }
  return [...groups.values()];
}

/** As many lines as fit, and then the others counted by tool. */
function list(lines: readonly Line[]): string {
  let chars = 0;
  const shown = lines.flatMap(([text]) => {
    chars += text.length;
    return chars <= LIST_CHARS ? text : [];
  });
  const others = lines.slice(shown.length).flatMap(([, calls]) => calls);
  const counts = grouped(others.map(({ name }) => [name, name])).map((same) => `${same[0]} ×${same.length}`);
  if (others.length > 0) shown.push(`and ${others.length} more: ${clipList(counts, 500)}`);
  return shown.map((line) => `- ${line}`).join('\n');
}
