// Finds the tool that a misspelled name or glob was meant for.
import { distance } from 'fastest-levenshtein';
import { LONGEST_NAME, wordsOf } from '../model/name-words.js';
import type { Names } from './names.js';

/** A name in the forms that are compared. */
interface Spelling {
  readonly text: string;
  readonly words: string;
  readonly sortedWords: string;
}

/** The candidates that a name or glob which matches nothing was most likely meant for; often none. */
export function nearMisses<T>(written: string, candidates: readonly T[], namesOf: (one: T) => Names): T[] {
  return nearMissFinder(candidates, namesOf)(written);
}

/** As `nearMisses`, for many searches among the same candidates. Those that are not allowed affect no answer. */
export function nearMissFinder<T>(
  candidates: readonly T[],
  namesOf: (one: T) => Names,
): (written: string, isAllowed?: (one: T) => boolean) => T[] {
  const spelled = candidates.map((one) => ({
    one,
    spellings: namesOf(one)
      .filter((name) => name.length <= LONGEST_NAME)
      .map(spellingOf),
  }));
  return (written, isAllowed = () => true) => {
    const wrong = spellingOf(written);
    const letters = wrong.text.replace(/[*?]/g, '').length;
    if (letters === 0) return [];
    const allowed = letters < 4 ? 0 : letters < 8 ? 1 : 2;
    const isGlob = letters < wrong.text.length;
    const distanceTo = ({ text, words, sortedWords }: Spelling) => {
      const isReordered = wrong.sortedWords === sortedWords;
      const hasOtherPrefix = wrong.words.endsWith(words) && words.lastIndexOf(' ') > 0;
      const isCutShort = text.startsWith(wrong.text) && wrong.text.length >= (2 * text.length) / 3;
      // The library is far quicker than `edits`, but knows no globs and counts a swap as two.
      const isFar =
        !isGlob &&
        (Math.abs(wrong.text.length - text.length) > allowed || distance(wrong.text, text) > 2 * allowed);
      const byWords = isReordered || hasOtherPrefix || isCutShort ? allowed : Infinity;
      return Math.min(isFar ? Infinity : edits(wrong.text, text), byWords);
    };
    const near = spelled.flatMap(({ one, spellings }) => {
      const away = Math.min(...spellings.map(distanceTo));
      return away <= allowed && isAllowed(one) ? { one, away } : [];
    });
    const least = near.reduce((fewest, { away }) => Math.min(fewest, away), allowed);
    return near.flatMap(({ one, away }) => (away === least ? [one] : []));
  };
}

function spellingOf(name: string): Spelling {
  const words = wordsOf(name);
  return { text: bare(name), words: ` ${words.join(' ')}`, sortedWords: words.toSorted().join() };
}

/** Without letter case and separators: `repo_delete`, `repo-delete` and `repoDelete` are the same. */
export function bare(name: string): string {
  return name.toLowerCase().replace(/[^\p{L}\p{N}*?]/gu, '');
}

/** The edit distance, in which a swap of neighbours is one edit and `*` and `?` match as in a glob. */
function edits(pattern: string, text: string): number {
  if (!pattern.includes('*') && Math.abs(pattern.length - text.length) > 2) return Infinity;
  const at = (row: readonly number[], index: number) => row[index] ?? Infinity;
  let older: number[] = [];
  let last = Array.from({ length: text.length + 1 }, (_, index) => index);
  for (let i = 0; i < pattern.length; i++) {
    const char = pattern[i];
    const row: number[] = [];
    for (let j = 0; j <= text.length; j++) {
      const skipped = Math.min(at(last, j), at(row, j - 1));
      const replaced = at(last, j - 1) + (char === '?' || char === text[j - 1] ? 0 : 1);
      const isSwapped = char === text[j - 2] && pattern[i - 1] === text[j - 1];
      const swapped = isSwapped ? at(older, j - 2) + 1 : Infinity;
      row.push(char === '*' ? skipped : Math.min(skipped + 1, replaced, swapped));
    }
    [older, last] = [last, row];
  }
  return at(last, text.length);
}
