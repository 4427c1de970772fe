// Tells from a query's verbs whether it asks to read, to change or to remove.
import { imperativeOf, wordsOf } from './terms.js';
import {
  CHANGE_VERBS,
  ENDING_VERBS,
  LEADING_CHANGE_VERBS,
  LEADING_REMOVE_VERBS,
  QUESTION_WORDS,
  READ_VERBS,
  REMOVE_VERBS,
  STOP_WORDS,
} from './vocabulary.js';

/** `topic` is a query with no verb, such as "open pull requests". `end` is to stop, turn off or undo. */
export type Action = 'read' | 'topic' | 'change' | 'end' | 'remove';

export interface Intent {
  /** That of the clause that asks for most. */
  readonly action: Action;
  /** The words that stand where a command has its verb, whether or not they are known as verbs. */
  readonly verbs: ReadonlySet<string>;
  /** Whether it speaks of several things. */
  readonly isPlural: boolean;
}

const BY_STRENGTH: readonly Action[] = ['remove', 'end', 'change', 'read'];
const CLAUSE_END = /[,;:!?\n]|\.\s|\b(?:and|then|or)\b/i;
/** What a command is wrapped in: "please", "how do I", "I want to", "a tool that can". */
const WRAPPINGS = [
  'please|just|now|also|quickly|permanently|lets|let (?:s|me|us)|help (?:me|us)(?: to)?',
  'how to|(?:how )?(?:can|could|would|will) (?:i|we|you)|how (?:do|should) (?:i|we|you)',
  '(?:(?:i|we) )?(?:d |would )?(?:want|need|like|have) to',
  '(?:\\w+ ){0,4}(?:tool|way) (?:to|for|that can|that)|(?:which|what) tool(?: can)?',
];
const WRAPPING = new RegExp(`^(?:(?:${WRAPPINGS.join('|')}) )+`);
const NEGATED = /\b(?:not|never|without|don t|dont|instead of) (?:to )?\w+ /g;
/** "drop-down" and "re-run" are one word each, unlike "delete-branch". */
const INNER_HYPHEN = /(?<=\b(?:re|un))-|-(?=(?:down|in|off|out|up)\b(?!-))/gi;
/** These mean something else than their first word does. */
const PHRASES: readonly (readonly [RegExp, Action])[] = [
  [/^(?:give (?:me|us)|pull up|take a look) /, 'read'],
  [/^(?:merge (?:conflict|request)|clean build|(?:deletion|removal) (?!of )\w+)s? /, 'read'],
  [/^(?:kick off|drop an? (?:comment|line|message|note)|check (?:in|out)) /, 'change'],
  [/^(?:turn|switch|shut)(?: \w+){0,3} (?:off|down) /, 'end'],
  [/^(?:get rid|free up|(?:take|throw|kick|tear)(?: \w+){0,3} (?:away|off|out|down)) /, 'remove'],
];
/** A word before one of these is a verb: "open an issue", but not "open issues". */
const OBJECT_STARTS = new Set('a an the this these those my our it them some someone somebody up'.split(' '));
const PLURAL = /[^isu]s$/;
/** In Chinese or Japanese, the verb need not come first. */
const NOT_LATIN = /[^\p{sc=Latin}\d]/u;

export function intentOf(query: string): Intent {
  const clauses = query.split(CLAUSE_END).map((text) => {
    const command = `${wordsOf(text.replace(INNER_HYPHEN, '')).join(' ')} `
      .replace(NEGATED, '')
      .replace(WRAPPING, '');
    return { action: actionOf(command), words: command.split(' ') };
  });
  return {
    action: BY_STRENGTH.find((action) => clauses.some((clause) => clause.action === action)) ?? 'topic',
    verbs: new Set(
      clauses
        .filter(({ action }) => action !== 'read')
        .flatMap(({ words }) => words.filter((word, at) => at === 0 || NOT_LATIN.test(word))),
    ),
    isPlural: clauses.some(({ words }) => words.some((word) => PLURAL.test(word) && !STOP_WORDS.has(word))),
  };
}

function actionOf(command: string): Action {
  const phrase = PHRASES.find(([pattern]) => pattern.test(command));
  if (phrase) return phrase[1];
  const words = command.split(' ');
  const [start = '', second = ''] = words;
  const hasObject = OBJECT_STARTS.has(second) && !STOP_WORDS.has(start) && start !== 'all';
  const first = hasObject ? imperativeOf(start) : start;
  if (QUESTION_WORDS.has(start) || READ_VERBS.has(first)) return 'read';
  if (REMOVE_VERBS.has(first) || LEADING_REMOVE_VERBS.has(first)) return 'remove';
  if (ENDING_VERBS.has(first)) return 'end';
  // In "add a delete button" and "prevent its deletion", the first verb is the one that counts.
  if (hasObject || CHANGE_VERBS.has(first) || LEADING_CHANGE_VERBS.has(first)) return 'change';
  if (words.some((word) => REMOVE_VERBS.has(word))) return 'remove';
  return words.some((word) => CHANGE_VERBS.has(word) || ENDING_VERBS.has(word)) ? 'change' : 'topic';
}
