// Adds, replaces and removes the members of a YAML mapping or list that is written as indented lines.
import {
  indented,
  lineEnd,
  lineStart,
  type Member,
  nextLine,
  splice,
  startsLine,
  type Value,
} from './tree.js';

const columnOf = (text: string, { start }: Member): string => ' '.repeat(start - lineStart(text, start));

/** `lines` follow the last member, and the comments that are indented under it. */
export function addBlock(text: string, last: Member, lines: string): string {
  const indent = columnOf(text, last);
  const end = endOf(text, last);
  const comments = new RegExp(String.raw`^(?:\r?\n${indent} +#.*)*`).exec(text.slice(end))?.[0] ?? '';
  const at = end + comments.length;
  return splice(text, at, at, indented(text, `\n${lines}`, indent));
}

/** Puts `lines` under a key that has no members yet. Its anchor and its comment stay. */
export function fillBlock(text: string, member: Member, lines: string, step: string): string {
  const { start, end } = member.value;
  const at = lineEnd(text, end);
  const filled = splice(text, at, at, indented(text, `\n${lines}`, columnOf(text, member) + step));
  return start === end ? filled : splice(filled, text.slice(0, start).replace(/ +$/, '').length, end);
}

/** `lines` are the whole member, with its key. */
export function replaceBlock(text: string, member: Member, lines: string): string {
  const end = text.slice(0, member.end).trimEnd().length;
  return splice(text, member.start, end, indented(text, lines, columnOf(text, member)));
}

/** Comments above the member stay, as they may be about more than it. */
export function removeBlock(text: string, parent: Value, member: Member, holder?: Member): string {
  const next = parent.members[parent.members.indexOf(member) + 1];
  // The first key of a list's item shares its line with the dash.
  if (!startsLine(text, member.start))
    return splice(text, member.start, next?.start ?? member.end, next ? '' : emptyOf(member));
  const [start, end] = [lineStart(text, member.start), endOf(text, member)];
  const from = end === text.length ? text.slice(0, start).replace(/\r?\n$/, '').length : start;
  const result = splice(text, from, nextLine(text, end));
  if (parent.members.length > 1 || !holder) return result;
  // A key with nothing under it would be null.
  const at = holder.start + result.slice(holder.start).search(/[ \t]+#|[ \t]*(?:\r?\n|$)/);
  return splice(result, at, at, ` ${emptyOf(member)}`);
}

const emptyOf = ({ key }: Member): string => (typeof key === 'number' ? '[]' : '{}');

/** The end of the member's last line. A block scalar includes its line break. */
function endOf(text: string, { end }: Member): number {
  return lineEnd(text, text.slice(0, end).replace(/\r?\n$/, '').length);
}
