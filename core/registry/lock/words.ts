// A word diff, and a way to expose invisible and lookalike characters.
import { diffArrays } from 'diff';
import type { WordPart } from '../../authoring/inventory.js';

// Past this many edits both texts are shown whole, since the diff takes quadratic time.
const MAX_EDITS = 1000;

/** A run of invisible characters is one word, so that a message hidden in them stays whole. */
const WORD = /\p{DI}+|(?:(?!\p{DI})[\p{L}\p{M}\p{N}_])+|./gsu;
const TAGS = /[\u{E0020}-\u{E007E}]+/gu;
const UNSEEN = /(?![ \t\n\r])[\p{DI}\p{Cc}\p{Cs}\p{Co}\p{Z}\u2800\uFFF9-\uFFFB]/gu;
const LOOKALIKE = /(?<=[A-Za-z])[\p{sc=Cyrillic}\p{sc=Greek}]|[\p{sc=Cyrillic}\p{sc=Greek}](?=[A-Za-z])/gu;

/** The words that stay, go and come. In each change, what is removed comes first. */
export function diffWords(before: string, after: string): WordPart[] {
  const runs = (before &&
    after &&
    diffArrays<string>(before.match(WORD) ?? [], after.match(WORD) ?? [], { maxEditLength: MAX_EDITS })) || [
    { value: [before], removed: true, added: false },
    { value: [after], removed: false, added: true },
  ];
  const parts: WordPart[] = [];
  let [gone, added] = ['', ''];
  const flush = () => {
    if (gone) parts.push({ type: 'removed', text: gone });
    if (added) parts.push({ type: 'added', text: added });
    [gone, added] = ['', ''];
  };
  for (const [index, run] of runs.entries()) {
    const text = run.value.join('');
    // A single unchanged space between two changes joins them, so that a new phrase is shown in one piece.
    const isBridge = text === ' ' && index > 0 && index < runs.length - 1 && !run.added && !run.removed;
    if (run.removed || isBridge) gone += text;
    if (run.added || isBridge) added += text;
    if (run.removed || run.added || isBridge) continue;
    flush();
    parts.push({ type: 'same', text });
  }
  flush();
  return parts;
}

/** The text with a name for each character that a reader would miss or mistake. */
export function spellOut(text: string): string {
  const spell = (run: string) =>
    String.fromCharCode(...Array.from(run.slice(0, 20_000), (tag) => (tag.codePointAt(0) ?? 0) - 0xe0000));
  return text
    .replace(TAGS, (run) => `<${nameOf(run)}… hidden text: ${JSON.stringify(spell(run))}>`)
    .replace(LOOKALIKE, (letter) => `<${nameOf(letter)} ${letter}>`)
    .replace(UNSEEN, (character) => `<${nameOf(character)}>`);
}

function nameOf(character: string): string {
  return `U+${character.codePointAt(0)?.toString(16).toUpperCase().padStart(4, '0')}`;
}
