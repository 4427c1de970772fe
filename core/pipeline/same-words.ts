// Finds the tools whose names have the words of an unknown one: `create_issue` for `gitea_issue_create_issue`.
import { LONGEST_NAME, wordsOf } from '../model/name-words.js';

/** A tool's name, and the same without its prefix. */
export interface NameParts {
  readonly name: string;
  readonly own: string;
}

/**
 * Order, repeats, plurals and the prefix do not count. Failing that, a name may also lack the tool's first word, which
 * in an API is its group. No word that was written is dropped. Those that are not allowed affect no answer.
 */
export function sameWordsFinder<T>(
  candidates: readonly T[],
  partsOf: (one: T) => NameParts,
): (written: string, isAllowed: (one: T) => boolean) => T[] {
  const all = candidates.flatMap((one) => {
    const { name, own } = partsOf(one);
    return name.length > LONGEST_NAME ? [] : { one, words: new Set(stemsOf(name)), own: stemsOf(own) };
  });
  return (written, isAllowed) => {
    // Some clients put `mcp__server__` before a name.
    const asked = new Set(stemsOf(written.replace(/^mcp__.+?__/, '')));
    const stems = [...asked];
    const having = all.filter(({ words }) => stems.every((stem) => words.has(stem)));
    const lackingAtMost = (skipped: number) =>
      having.flatMap(({ one, own }) => {
        const needed = own.slice(skipped);
        return needed.length > 1 && needed.every((stem) => asked.has(stem)) && isAllowed(one) ? [one] : [];
      });
    const same = lackingAtMost(0);
    return same.length > 0 ? same : lackingAtMost(1);
  };
}

function stemsOf(name: string): string[] {
  return wordsOf(name).map((word) => word.replace(/(?<=...)(ies|es|[esy])$/, ''));
}
