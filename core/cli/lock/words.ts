// A word diff for `lock`, which also exposes invisible and lookalike characters.
import { diffArrays } from 'diff';
import { printable } from '../report/printable.js';
import type { Paint } from '../terminal.js';

const CONTEXT = 50;
// Past this many edits both texts are shown whole, since the diff takes quadratic time.
const MAX_EDITS = 1000;

/** A run of invisible characters is one word, so that a message hidden in them stays whole. */
const WORD = /\p{DI}+|(?:(?!\p{DI})[\p{L}\p{M}\p{N}_])+|./gsu;
const TAGS = /[\u{E0020}-\u{E007E}]+/gu;
const UNSEEN = /(?![ \t\n\r])[\p{DI}\p{Cc}\p{Cs}\p{Co}\p{Z}\u2800\uFFF9-\uFFFB]/gu;
const LOOKALIKE = /(?<=[A-Za-z])[\p{sc=Cyrillic}\p{sc=Greek}]|[\p{sc=Cyrillic}\p{sc=Greek}](?=[A-Za-z])/gu;

/** One line in the form of `git diff --word-diff`: `[-gone-]{+new+}`, with long unchanged parts cut. */
export function wordDiff(before: string, after: string, paint: Paint): string {
  const [old, now] = [before.match(WORD) ?? [], after.match(WORD) ?? []];
  const parts = diffArrays<string>(old, now, { maxEditLength: MAX_EDITS }) ?? [
    { value: old, removed: true, added: false },
    { value: now, removed: false, added: true },
  ];
  let [line, gone, added] = ['', '', ''];
  const flush = () => {
    if (gone) line += paint('red', `[-${reveal(gone)}-]`);
    if (added) line += paint('green', `{+${reveal(added)}+}`);
    [gone, added] = ['', ''];
  };
  for (const [index, part] of parts.entries()) {
    const text = part.value.join('');
    const [isFirst, isLast] = [index === 0, index === parts.length - 1];
    // A single unchanged space between two changes joins them, so that a new phrase is shown in one piece.
    const isBridge = text === ' ' && !isFirst && !isLast && !part.added && !part.removed;
    if (part.removed || isBridge) gone += text;
    if (part.added || isBridge) added += text;
    if (part.removed || part.added || isBridge) continue;
    flush();
    line += reveal(context(text, isFirst, isLast));
  }
  flush();
  return line;
}

/** The text as one escaped line, with a name for each character that a reader would miss or mistake. */
export function reveal(text: string): string {
  const spell = (run: string) =>
    String.fromCharCode(...Array.from(run.slice(0, 20_000), (tag) => (tag.codePointAt(0) ?? 0) - 0xe0000));
  return printable(
    text
      .replace(TAGS, (run) => `<${nameOf(run)}… hidden text: ${JSON.stringify(spell(run))}>`)
      .replace(LOOKALIKE, (letter) => `<${nameOf(letter)} ${letter}>`)
      .replace(UNSEEN, (character) => `<${nameOf(character)}>`),
  );
}

function nameOf(character: string): string {
  return `U+${character.codePointAt(0)?.toString(16).toUpperCase().padStart(4, '0')}`;
}

function context(text: string, isFirst: boolean, isLast: boolean): string {
  if (text.length <= 3 * CONTEXT) return text;
  const start = isFirst ? '' : text.slice(0, CONTEXT).replace(/\S*$/, '');
  const end = isLast ? '' : text.slice(-CONTEXT).replace(/^\S*/, '');
  return `${start}…${end}`;
}
