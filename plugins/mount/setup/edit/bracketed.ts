// Adds and removes the members of an object or list that is written in brackets.

import type { Value } from './tree.js';
import { indentAt, indented, lineEnd, lineStart, type Member, nextLine, splice, startsLine } from './tree.js';

/** White space and comments, and then a comma. */
const TO_COMMA = /^(?:\s|(?:#|\/\/).*\n|(?:#|\/\/).*\r\n|\/\*(?:[^*]|\*(?!\/))*\*\/)*,/;
/** The same, as far as the line goes. */
const REST_OF_LINE = /^(?:[ \t,]|\/\*(?:[^*]|\*(?!\/))*\*\/)*(?:(?:#|\/\/).*)?(?=\r?\n)/;

/** `write` gives the member's text: on one line, or with an `indent` on several. */
export function addBracketed(
  text: string,
  { start, end, members }: Value,
  step: string,
  write: (indent?: string) => string,
): string {
  const last = members.at(-1);
  if (!last) {
    const outer = indentAt(text, start);
    const inner = text.slice(start + 1, end - 1).trimEnd();
    const lines = indented(text, `\n${write(step)}`, outer + step) + indented(text, '\n', outer);
    return splice(text, start + 1 + inner.length, end - 1, lines);
  }
  if (!startsLine(text, last.start)) return splice(text, last.end, last.end, `, ${write()}`);
  const comma = commaAfter(text, last);
  const from = comma ?? last.end;
  const at = from + (REST_OF_LINE.exec(text.slice(from))?.[0].length ?? 0);
  const added = indented(text, `\n${write(step)}`, indentAt(text, last.start));
  if (comma) return splice(text, at, at, `${added},`);
  return splice(splice(text, at, at, added), last.end, last.end, ',');
}

export function removeBracketed(text: string, { start, end, members }: Value, member: Member): string {
  const own = commaAfter(text, member);
  const previous = members[members.indexOf(member) - 1];
  // The last member has no comma of its own, so the one before it goes.
  const earlier = own || !previous ? undefined : commaAfter(text, previous);
  let result = own ? splice(text, own - 1, own) : text;
  const rest = result.slice(member.end, lineEnd(result, member.end));
  if (startsLine(text, member.start) && !rest.trim())
    result = splice(result, lineStart(text, member.start), nextLine(result, member.end));
  else if (earlier && !text.slice(earlier, member.start).trim()) result = splice(result, earlier, member.end);
  else result = splice(result, member.start, member.end + rest.length - rest.trimStart().length);
  if (earlier) result = splice(result, earlier - 1, earlier);
  const close = end - 1 - (text.length - result.length);
  return result.slice(start + 1, close).trim() ? result : splice(result, start + 1, close);
}

/** The place after the member's comma, if it has one. */
function commaAfter(text: string, { end }: Member): number | undefined {
  const found = TO_COMMA.exec(text.slice(end));
  return found ? end + found[0].length : undefined;
}
