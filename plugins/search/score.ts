// Makes a tool's score from those of the words that it matched.
import type { CatalogTool } from 'flowforge-mcp';
import { type Action, intentOf } from './intent.js';
import { priorFor } from './prior.js';
import type { Reading } from './query.js';
import { brevityOf, termsOf } from './terms.js';
import { traitsOf } from './traits.js';

/**
 * `sum` is of each word's BM25 score, and `count` is how many words matched. A tool that cannot reach `least`
 * gets 0, which saves the time of scoring it.
 */
export type Scorer = (tool: CatalogTool, sum: number, count: number, least: number) => number;

/** The verbs that a tool's name may have though the query does not: "comment on it" is `create_comment`. */
const IMPLIED: Record<Action, readonly string[]> = {
  read: termsOf('get list'),
  topic: termsOf('get list'),
  change: termsOf('create add update edit set'),
  end: [],
  remove: termsOf('delete remove'),
};
const EDITING = termsOf('update edit');
const SOURCE = /\b(?:from|out of|off) (.*)/i;
/** What a name adds that says nothing but what was asked, as a multiple of the score. */
const NAME_BONUS = 2;
/** Above 0, two common words can beat one rare word. */
const WORDS_POWER = 0.3;

/** `words` are the query's readings. */
export function scorerFor(query: string, words: readonly (readonly Reading[])[]): Scorer {
  const { action, verbs, isPlural } = intentOf(query);
  // To remove someone from a team is not to remove the team.
  const source = action === 'remove' ? termsOf(SOURCE.exec(query)?.[1] ?? '') : [];
  const terms = words.flatMap((readings) =>
    source.includes(readings[0]?.term ?? '') ? [] : readings.map(({ term }) => term),
  );
  const implied = IMPLIED[action].filter((verb) => !(isPlural && verb === 'get'));
  // "Edit a comment" has said which change it wants.
  const isSaid = action === 'change' && implied.some((verb) => terms.includes(verb));
  const asked = new Set(isSaid ? terms : [...terms, ...implied]);
  // To "comment" is to make a comment, and not to edit one.
  const verbTerms = termsOf([...verbs].join(' '));
  const askedIfNamed = new Set([...asked].filter((term) => terms.includes(term) || !EDITING.includes(term)));
  const brevity = brevityOf(query);
  const priorOf = priorFor(query);
  const mostBonus = NAME_BONUS * brevity;
  return (tool, sum, count, least) => {
    const score = sum * count ** (WORDS_POWER * brevity);
    if (score * (1 + mostBonus) < least) return 0;
    const { nameTerms } = traitsOf(tool);
    const wanted = verbTerms.some((term) => nameTerms.includes(term)) ? askedIfNamed : asked;
    // Dozens of tools have "create" and "issue". This puts `issues_create` before `reactions_create_for_issue`.
    const share = nameTerms.filter((term) => wanted.has(term)).length / (nameTerms.length || 1);
    return score * (1 + mostBonus * share ** 3) * priorOf(tool);
  };
}
