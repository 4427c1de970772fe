// Writes a plan for people. Names and reasons may be hostile, so all of them are escaped.
import { formatTable } from 'flowforge-mcp';
import { cell } from '../calls/terminal.js';
import type { Change, Example, Plan, Reason, Unjudged } from './tally.js';

export function reportOf(plan: Plan): string {
  const { changes, changed, unjudged, unjudgedReasons, unaskedPlugins } = plan;
  const callers = new Map<string, Change[]>();
  for (const change of changes) {
    const key = JSON.stringify([change.caller, change.issuer]);
    callers
      .set(key, callers.get(key) ?? [])
      .get(key)
      ?.push(change);
  }
  const unlisted = changed - total(changes);
  const parts = [
    `Read ${count(plan.calls, 'call')}, from ${plan.from} to ${plan.to}.`,
    ...[...callers.values()].sort((a, b) => total(b) - total(a)).map(callerPart),
    unlisted > 0 && `The changes for another ${count(unlisted, 'call')} are too many to list.`,
    unjudged > 0 && ['Not judged', ...unjudgedReasons.map(unjudgedPart)].join('\n'),
    unaskedPlugins.length > 0 &&
      `The hooks of ${unaskedPlugins.map((name) => `"${cell(name)}"`).join(', ')} were not run, and may refuse more.`,
    summaryOf(plan, callers.size),
  ];
  return parts.filter(Boolean).join('\n\n');
}

function summaryOf({ changes, changed, unjudged, calls, isIncomplete }: Plan, callers: number): string {
  const tools = new Set(changes.map(({ tool }) => tool)).size;
  const rest = unjudged > 0 ? ` ${count(unjudged, 'call')} could not be judged.` : '';
  const start = isIncomplete ? 'Plan incomplete, as a server could not be listed' : 'Plan';
  if (changed > 0)
    return `${start}: ${count(changes.length, 'change')} for ${count(callers, 'caller')} and ${count(tools, 'tool')}, in ${changed.toLocaleString('en')} of ${count(calls, 'call')}.${rest}`;
  if (unjudged === calls) return `${start}: no call could be judged.`;
  return unjudged > 0
    ? `${start}: no changes in the ${count(calls - unjudged, 'call')} that could be judged.${rest}`
    : 'Plan: no changes.';
}

function callerPart(changes: readonly Change[]): string {
  const { caller, callerName } = changes[0] as Change;
  const heads = formatTable(
    changes.map(({ tool, effect, calls }) => [cell(tool, 200), effect, count(calls, 'call')]),
  ).split('\n');
  return [
    callerName && callerName !== caller ? `${cell(callerName)} (${cell(caller)})` : cell(caller),
    ...changes.flatMap((change, at) => [
      `  ${heads[at]}`,
      ...reasonLines(change).map((line) => `    ${line}`),
    ]),
  ].join('\n');
}

function reasonLines({ reasons, calls }: Change): string[] {
  const others = calls - total(reasons);
  const lines = ({ reason, was, example, calls: own }: Reason) => [
    ...reason.split('\n', 3).map((line) => cell(line, 400)),
    `  ${[own < calls && count(own, 'call'), was && `was ${was}`, latest(example)].filter(Boolean).join(', ')}`,
  ];
  return [
    ...reasons.flatMap(lines),
    ...(others > 0 ? [`And ${count(others, 'call')} for other reasons.`] : []),
  ];
}

function unjudgedPart({ reason, fix, calls, tools, example }: Unjudged): string {
  return [
    `  ${count(calls, 'call')} of ${tools.map((tool) => cell(tool)).join(', ')}`,
    // A server's stderr may follow the first line, and is in the log and in the JSON.
    `    ${cell(reason.replace(/( The end of its stderr:)?\n.*/s, ''), 400)}`,
    ...(fix ? [`    ${cell(fix, 400)}`] : []),
    `      ${latest(example)}`,
  ].join('\n');
}

function latest({ id, time }: Example): string {
  return `latest: call ${id} at ${time}`;
}

function total(some: readonly { calls: number }[]): number {
  return some.reduce((sum, { calls }) => sum + calls, 0);
}

function count(number: number, noun: string): string {
  return `${number.toLocaleString('en')} ${noun}${number === 1 ? '' : 's'}`;
}
