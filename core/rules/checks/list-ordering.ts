// Reports a listing tool whose description does not say in what order results come.
import { propertiesOf } from '../../schema/branches.js';
import type { ParsedSubject } from '../parsed-subject.js';
import type { Problem, Rule } from '../rule.js';
import { isEnglish } from '../text/language.js';
import { wordsOfName } from '../text/names.js';
import { anyOf, hasAnyPhrase } from '../text/phrases.js';
import { quote, quoteAll } from '../text/quote.js';

const PHRASES = ['ordered', 'order', 'sorted', 'descending', 'ascending', 'most recent'];

const ORDER = anyOf(
  '(?:\\w+est|(?:most|least) \\w+(?: \\w+)?|best(?: \\w+)?|recent|newer|older|new|top|pinned|unread) (?:\\w+ )?(?:first|last|on top|at the top)',
  '(?:\\w+est|most \\w+|high|low|new|old|first) to (?:\\w+est|least|high|low|new|old|last)|a.to.z|a[-–]z',
  '(?:reverse.)?(?:alphabetical|chronological|lexicographic|lexicographical|numerical)(?:ly)?',
  '(?:un)?(?:sorted|ordered)|sorts?|sorting|ordering|ranked|(?:arranged|listed) by|by (?:relevance|recency|rank|popularity)',
  'most recent(?:ly)?|(?:start|beginn)(?:s|ing)? (?:with|from) the \\w+est|latest|newest|oldest|descending|ascending|in sequence',
);
const IN_ORDER_TO = /\bin\s+order\s+(?:to|that|for)\b/gi;
const CAPPED = anyOf('paginated|pagination|paged|pages? at a time|per page|(?:up to|at most|first|top) \\d+');
const PAGING = /^(?:page|limit|cursor|offset|skip|top|after|count|max)$/;
const SORTING = /^(?:sort|sorting|sorts|order|orderby|sortby|ordering|direction|reverse)$/;

export const listOrdering: Rule = {
  id: 'list-ordering',
  *checkTool(tool) {
    const problem = tool.preset === 'standard' && tool.verb === 'list' ? byPhrase(tool) : byMeaning(tool);
    if (problem) yield problem;
  },
};

function byPhrase(tool: ParsedSubject): Problem | undefined {
  const { description } = tool;
  if (hasAnyPhrase(description.replace(IN_ORDER_TO, ''), PHRASES)) return undefined;
  const said = ORDER.exec(description)?.[0];
  const fix = `State the order, or that there is none, with one of ${quoteAll(PHRASES, 'or')}.`;
  if (hasAnyPhrase(description, PHRASES)) {
    const message = `The description has "order" only in ${quote(description.match(IN_ORDER_TO)?.[0] ?? '')}, which states no order.`;
    return said ? undefined : { isAdvice: true, message, fix };
  }
  if (!said) {
    return { message: "The description has none of the standard's words for the order of the results.", fix };
  }
  return {
    message: `The description says ${quote(said)}, which is not one of the standard's words for an order.`,
    fix: `Write ${/(?:first|last|ly)$|^by /i.test(said) ? quote(`sorted ${said}`) : '"sorted"'}, or use one of ${quoteAll(PHRASES, 'or')}.`,
  };
}

/**
 * Accepts any wording. Under `essential` it applies only to paged results, where the order decides what a model sees.
 */
function byMeaning(tool: ParsedSubject): Problem | undefined {
  const { description, subject, preset } = tool;
  if (tool.action !== 'list' || !description) return undefined;
  const names = Object.keys(propertiesOf(subject.inputSchema)).map(wordsOfName);
  const takes = (pattern: RegExp) =>
    names.some((words) => words.at(-1) !== 'id' && words.some((word) => pattern.test(word)));
  if (takes(SORTING) || !(preset === 'standard' || takes(PAGING) || CAPPED.test(description)))
    return undefined;
  if (ORDER.test(description) || hasAnyPhrase(description.replace(IN_ORDER_TO, ''), PHRASES))
    return undefined;
  if (!isEnglish(description)) return undefined;
  return {
    isAdvice: preset === 'standard',
    message: 'The description does not say in what order the results come.',
    fix: 'State the order, as in "most recent first" or "sorted by name", or that there is none.',
  };
}
