// Rewrites a query for an embedding model, which does not know that a "ticket" is an issue or a "PR" a pull request.
import { brevityOf, longFormsOf, stemsOf } from './terms.js';
import { EVERYDAY_WORDS, SYNONYMS } from './thesaurus.js';

/** Past six words, a query has enough of its own, and what is added only blurs it. */
const LEAST_BREVITY = 0.6;

/** What people say, and the one word that tools most often have for it. More words would drown the query's own. */
const USUAL_WORDS = [
  ...EVERYDAY_WORDS.map((row) => {
    const [said = '', meant = ''] = row.split(': ');
    return { phrases: said.split(',').map(spacedStemsOf), word: meant.split(' ')[0] };
  }),
  ...SYNONYMS.map((row) => {
    const [word, ...others] = row.split(' ');
    return { phrases: others.map(spacedStemsOf), word };
  }),
];

/** "land this PR" gives "merge pull request: land this PR". */
export function withUsualWords(query: string): string {
  if (brevityOf(query) < LEAST_BREVITY) return query;
  const stems = spacedStemsOf(query);
  const rows = USUAL_WORDS.filter(({ phrases }) => phrases.some((phrase) => stems.includes(phrase)));
  const words = new Set([...rows.map(({ word }) => word), ...longFormsOf(query)]);
  return words.size > 0 ? `${[...words].join(' ')}: ${query}` : query;
}

function spacedStemsOf(text: string): string {
  return ` ${stemsOf(text).join(' ')} `;
}
