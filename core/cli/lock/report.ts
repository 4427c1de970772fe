// Formats the changes that `lock` shows, field by field.
import { type Change, typeOfChange } from '../../registry/lock/changes.js';
import { changedFields } from '../../registry/lock/fields.js';
import type { Paint } from '../terminal.js';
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
    .map((word) => [changes.filter((change) => typeOfChange(change) === word).length, word] as const)
    .flatMap(([count, word]) => (count > 0 ? `${count} ${word}` : []))
    .join(', ');
}

function headingOf(change: Change, paint: Paint): string {
  const word = typeOfChange(change);
  const color = ({ new: 'green', changed: 'yellow', removed: 'red' } as const)[word];
  return `${paint(color, word.padEnd(7))} ${change.pin.kind} ${reveal(change.pin.key)}`.trimEnd();
}

function detailsOf(change: Change, paint: Paint): string[] {
  return changedFields(change).map(({ path, from, to }) => {
    const label = path ? `${paint('dim', `${reveal(path)}:`)} ` : '';
    return label + (change.before ? wordDiff(from, to, paint) : reveal(to));
  });
}
