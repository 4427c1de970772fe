// Formats the changes that `lock` shows, field by field.
import { isObject } from '../../model/json.js';
import { withRequiredSorted } from '../../registry/lock/pins.js';
import type { Paint } from '../terminal.js';
import type { Change } from './changes.js';
import { reveal, wordDiff } from './words.js';

/** `isBrief` gives the names alone. */
export function formatChanges(changes: readonly Change[], paint: Paint, isBrief: boolean): string {
  const lines = changes.flatMap((change, index) => [
    ...(change.plugin === changes[index - 1]?.plugin
      ? []
      : [`${index > 0 ? '\n' : ''}${paint('bold', reveal(change.plugin))}`]),
    `  ${headingOf(change, paint)}`,
    ...(isBrief || !change.after ? [] : detailsOf(change, paint).map((line) => `      ${line}`)),
  ]);
  return lines.map((line) => `${line}\n`).join('');
}

/** As in "1 new, 2 changed". */
export function tally(changes: readonly Change[]): string {
  return ['new', 'changed', 'removed']
    .map((word) => [changes.filter((change) => wordFor(change) === word).length, word] as const)
    .flatMap(([count, word]) => (count > 0 ? `${count} ${word}` : []))
    .join(', ');
}

function wordFor({ before, after }: Change): 'new' | 'changed' | 'removed' {
  return before ? (after ? 'changed' : 'removed') : 'new';
}

function headingOf(change: Change, paint: Paint): string {
  const word = wordFor(change);
  const color = ({ new: 'green', changed: 'yellow', removed: 'red' } as const)[word];
  return `${paint(color, word.padEnd(7))} ${change.pin.kind} ${reveal(change.pin.key)}`.trimEnd();
}

function detailsOf({ before, after }: Change, paint: Paint): string[] {
  const leaves = (value: unknown) => new Map(leavesOf(withRequiredSorted(value), ''));
  const [old, now] = [leaves(before?.value), leaves(after?.value)];
  return [...new Set([...old.keys(), ...now.keys()])].sort().flatMap((path) => {
    const [was, is] = [old.get(path), now.get(path)];
    if (JSON.stringify(was) === JSON.stringify(is) || (!before && path === 'name')) return [];
    // Text is shown without quotes only if both sides are text, so that a change from 1 to "1" stays visible.
    const isProse = [was, is].every((value) => value === undefined || (typeof value === 'string' && value));
    const [from = '', to = ''] = [was, is].map((value) =>
      isProse ? (value as string | undefined) : JSON.stringify(value),
    );
    const label = path ? `${paint('dim', `${reveal(path)}:`)} ` : '';
    return label + (before ? wordDiff(from, to, paint) : reveal(to));
  });
}

/** Each value with its dotted path. A list of plain values counts as one. */
function leavesOf(value: unknown, path: string): [path: string, value: unknown][] {
  const step = (key: string) => (/^[\w$-]+$/.test(key) ? `${path && '.'}${key}` : `[${JSON.stringify(key)}]`);
  if (isObject(value) && Object.keys(value).length > 0)
    return Object.entries(value).flatMap(([key, child]) => leavesOf(child, path + step(key)));
  if (Array.isArray(value) && value.some((item) => typeof item === 'object'))
    return value.flatMap((item, index) => leavesOf(item, `${path}[${index}]`));
  return value === undefined ? [] : [[path, value]];
}
