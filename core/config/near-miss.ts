// Finds the tool that a misspelled name or glob in the config was meant for.
import type { Names } from './names.js';

// Nothing longer is a typo of a name, and comparing it would cost time.
const LONGEST_NAME = 128;

/** The candidates that a name or glob which matches nothing was most likely meant for; often none. */
export function nearMisses<T>(written: string, candidates: readonly T[], namesOf: (one: T) => Names): T[] {
  const pattern = bare(written);
  const letters = pattern.replace(/[*?]/g, '').length;
  if (letters === 0) return [];
  const allowed = letters < 4 ? 0 : letters < 8 ? 1 : 2;
  const words = wordsOf(written);
  const distanceTo = (name: string) => {
    if (name.length > LONGEST_NAME) return Infinity;
    const [text, others] = [bare(name), wordsOf(name)];
    const isReordered = words.toSorted().join() === others.toSorted().join();
    const hasOtherPrefix = others.length > 1 && words.slice(-others.length).join() === others.join();
    const isCutShort = text.startsWith(pattern) && pattern.length >= (2 * text.length) / 3;
    return Math.min(edits(pattern, text), isReordered || hasOtherPrefix || isCutShort ? allowed : Infinity);
  };
  const distances = candidates.map((one) => Math.min(...namesOf(one).map(distanceTo)));
  const least = distances.reduce((a, b) => Math.min(a, b), allowed);
  return candidates.filter((_, index) => distances[index] === least);
}

/** Without letter case and separators: `repo_delete`, `repo-delete` and `repoDelete` are the same. */
export function bare(name: string): string {
  return name.toLowerCase().replace(/[^\p{L}\p{N}*?]/gu, '');
}

function wordsOf(name: string): string[] {
  return (
    name
      .replace(/(?<=[a-z\d])(?=[A-Z])/g, ' ')
      .toLowerCase()
      .match(/[\p{L}\p{N}]+/gu) ?? []
  );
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
