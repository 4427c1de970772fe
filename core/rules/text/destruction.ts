// Decides from a tool's name and description whether it destroys data.
import type { ParsedSubject } from '../parsed-subject.js';
import { anyOf, setOf } from './phrases.js';
import { roughSentences } from './sentences.js';
import { ABOUT_AN_ACTION, destroys, ERASING, JOINERS, READING } from './verbs.js';

/** In a name these may be no verb at all: `clear_sky_index`, `archive_url`, `drop_off_points`. */
const MAY_BE_NO_VERB = setOf('clear archive trash drop reset void flush scrap empty');
const LOSS = anyOf(
  '(?:delet|remov|eras|wip|destroy|discard)(?:e|es|s|ing)?|empt(?:y|ies)|rid|throws? away|lost|undone',
);

/** Removing these changes only an argument or a screen, as in `remove_whitespace`. No stored data is lost. */
const NOT_STORED = anyOf(
  'text|strings?|whitespace|punctuation|accents|stop\\s?words|html|markup|decimals?|duplicates|nulls|outliers',
  'background|noise|selection|highlights?|zoom|viewport|console|input',
);
const FROM_AN_ARGUMENT = anyOf(
  'from (?:an?|the (?:given|provided|supplied|input)) (?:\\w+ )?(?:text|string|url|prompt|html|markdown)',
);
const STORED = anyOf(
  'permanently|irreversibl[ey]|database|schemas?|tables?|disk|files?|records?|rows?|stored|saved',
);
const DRAGGING = anyOf('drag(?:s|ged)?|onto|pin');
const DRY_RUN = anyOf(
  'would (?:be|happen)|dry.run',
  'without (?:actually )?(?:delet|remov|chang|modify|execut|runn)ing',
  '(?:does not|doesn.t|never) (?:actually )?(?:delete|remove|change|modify|execute)s?',
  'nothing is (?:deleted|removed|changed)',
);
const IRREVERSIBLE = anyOf(
  '(?:permanently|irreversibly|irrevocably) (?:delete|remove|erase|destroy|wipe|purge|drop|burn)s?',
  '^formats? (?:an?|the) (?:\\w+ )?(?:disk|drive|partition)(?=[.,]|$)',
  '(?:by|and) (?:delet|eras|destroy|wip|purg)(?:es?|ing) (?:all|every)|(?<=, )(?:delet|eras|destroy|wip)ing all',
);
const AFTER_READING = anyOf(
  '(?<=and (?:then )?)(?:(?:permanently )?(?:delete|erase|purge|destroy)|permanently remove)s?(?= (?:it|them)\\b)',
);
const WARNS_OF_LOSS = anyOf(
  'this (?:action |operation )?can(?:not|.t) be undone',
  '(?<=all .{1,40}(?:is|are|will be) )permanently (?:deleted|erased|lost)(?! after)',
);
const AN_OUTCOME = anyOf(
  'results?|response|outcome|confirmation|success(?:ful(?:ly)?)?|succeeded|after|once',
);
const TAKES_AN_OBJECT = /^(?:\w+ly\s+)?\w+\s+(?:an?|the|all|every|one|each)\s/i;

export interface Destruction {
  /** The word that shows it, such as "delete". */
  readonly word: string;
  readonly source: 'name' | 'description';
}

/** The evidence that a tool destroys data, or `undefined` if there is any doubt. */
export function destructionOf(tool: ParsedSubject): Destruction | undefined {
  const { action = '', opening = '' } = tool;
  const start = tool.description.slice(0, 400);
  const [sentence = ''] = roughSentences(start);
  if (destroys(action) && (destroys(opening) || nameSuffices(tool, sentence))) {
    return losesData(action, tool, sentence) ? { word: action, source: 'name' } : undefined;
  }
  if (destroys(opening) && (ERASING.has(opening) || TAKES_AN_OBJECT.test(sentence))) {
    return losesData(opening, tool, sentence) ? { word: opening, source: 'description' } : undefined;
  }
  if (READING.has(opening)) return inDescription(AFTER_READING.exec(sentence));
  return inDescription(
    IRREVERSIBLE.exec(sentence) ?? (READING.has(action) ? null : WARNS_OF_LOSS.exec(start)),
  );
}

function inDescription(match: RegExpExecArray | null): Destruction | undefined {
  return match ? { word: match[0], source: 'description' } : undefined;
}

/** Whether a destructive verb in the name is evidence enough, when the description does not start with one. */
function nameSuffices(tool: ParsedSubject, sentence: string): boolean {
  const { action = '', opening = '', words } = tool;
  if (DRY_RUN.test(`${words.join(' ')} ${sentence}`)) return false;
  const last = words.at(-1) ?? '';
  const isAboutIt = ABOUT_AN_ACTION.has(last) || READING.has(last);
  if (READING.has(opening)) {
    if (readsFirst(tool, sentence, isAboutIt)) return true;
    // "Returns …" may only be telling of the result.
    return opening === 'return' && !isAboutIt && !usesVerbAsNoun(tool, sentence);
  }
  // "Possible reasons for …" names a thing that the tool gives.
  if (
    isAboutIt &&
    new RegExp(`^(?!all)(?:\\w+ )?${last.slice(0, 3)}\\w* (?:of|for|that) `, 'i').test(sentence) &&
    !opening
  )
    return false;
  if (ERASING.has(action)) return !/^(?:candidates|preview|status|impact)$/.test(last);
  if (LOSS.test(sentence)) return true;
  return !isAboutIt && (!MAY_BE_NO_VERB.has(action) || STORED.test(words.join(' ')));
}

/** Whether the tool reads and then destroys, as `get_and_delete_message` does. */
function readsFirst(
  { action = '', opening, words }: ParsedSubject,
  sentence: string,
  isAboutIt: boolean,
): boolean {
  const [first = '', joiner = ''] = words.slice(0, words.indexOf(action)).slice(-2);
  if (!JOINERS.has(joiner)) return false;
  // Without its ending or an object, the verb may describe a noun: "Lists versions and delete markers".
  const saysSo = anyOf(`(?:and|or|then) (?:\\w+ly )?${action}(?:e?s(?= )| (?:it|them|the|all))`);
  return READING.has(first) && (saysSo.test(sentence) || (first === opening && !isAboutIt));
}

/** Whether "Returns …" uses the name's verb as a noun, so that the name only says what is returned. */
function usesVerbAsNoun({ action = '', words }: ParsedSubject, sentence: string): boolean {
  const next = words[words.indexOf(action) + 1];
  // "the drop rate" for `drop_rate`; "archived snapshots" or "from the archive" for `wayback_archive`.
  const place =
    /^(?:archive|trash)$/.test(action) && `(?<!the )${action}e?d \\w+s|(?:the|an?) (?:\\w+ )?${action}`;
  const noun = next ? `${action}\\W${next}` : place;
  if (!noun) return false;
  const rest = sentence.replace(anyOf(noun), '');
  return rest !== sentence && !LOSS.test(rest) && !AN_OUTCOME.test(rest);
}

function losesData(verb: string, { words }: ParsedSubject, sentence: string): boolean {
  if (words.includes('dry')) return false;
  if (ERASING.has(verb)) return true;
  const name = words.join(' ');
  if (verb === 'drop' && DRAGGING.test(`${name} ${sentence}`)) return false;
  const object = sentence.split(/\s+/, 4).join(' ');
  const isPassedIn = NOT_STORED.test(`${name} ${object}`) || FROM_AN_ARGUMENT.test(sentence);
  return !isPassedIn || STORED.test(`${name} ${sentence}`);
}
