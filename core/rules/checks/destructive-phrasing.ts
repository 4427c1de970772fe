// Reports a destructive tool whose description does not say whether it can be undone.
import type { ParsedSubject } from '../parsed-subject.js';
import type { Problem, Rule } from '../rule.js';
import { destructionOf } from '../text/destruction.js';
import { isEnglish } from '../text/language.js';
import { isDestructive } from '../text/names.js';
import { anyOf, hasAnyPhrase } from '../text/phrases.js';
import { quote, quoteAll } from '../text/quote.js';

const PHRASES = [
  'irreversible',
  'cannot be undone',
  'soft-delete',
  'soft delete',
  'preserved',
  'can be restored',
];

const NOT =
  '(?:cannot|can.t|can not|can never|won.t|will not|no way to|not possible to|impossible to|unable to)';
const BACK =
  '(?:undo(?:ne)?|restored?|recover(?:ed)?|revers(?:e|ed)|revert(?:ed)?|retrieved|reinstated?|resumed?|restarted|rolled back|roll back|brought back|(?:bring|get|put|add)(?: \\w+){1,2} back|added back|re-?(?:open|activat|creat|enabl|add|install|submit|issu|invit|buil[dt]|generat|do)(?:e|ed|ne)?|un(?:archiv|delet|trash)ed?)';

const IRREVERSIBLE = anyOf(
  `${NOT} (?:\\w+ ){0,3}${BACK}`,
  'permanent(?:ly)?|irreversibl[ey]|irrevocabl[ey]|(?:un|ir|non-?|not )(?:recoverabl|retrievabl|reversibl|restorabl)[ey]',
  'one.way|(?:recovery|restoring|undoing) is (?:not |im)possible|for good|forever|no (?:undo|way back|(?:going|coming|turning) back|recovery|backup)|(?:is|are) (?:final|lost|gone)|will be lost|hard.delete[sd]?',
);
const REVERSIBLE = anyOf(
  `(?:can|may|could|to) (?:\\w+ ){0,3}${BACK}`,
  'reversible|recoverable|restorable|undoable|soft.delet\\w+|recycle bin|grace period|undo',
  'recently deleted|change your mind|(?:recovery|restoring|restoration) is possible',
  '(?:to|in|into) (?:the )?(?:trash|bin)|(?:backup|snapshot|copy) (?:is (?:made|taken|created|saved)|stays|remains)',
  '(?:is|are|be|stays?|remains?) (?:still )?(?:kept|retained|preserved|intact|rebuilt|recreated|regenerated)',
  '(?:restore|recover|reopen|unarchive)s? (?:it|them)|(?:can|may) (?:\\w+ ){1,5}again',
  '(?:does not|doesn.t|never|without) (?:delet|destroy|eras)\\w+|(?:is|are) not (?:deleted|erased)|nothing is (?:deleted|lost)',
);

export const destructivePhrasing: Rule = {
  id: 'destructive-phrasing',
  *checkTool(tool) {
    const problem = tool.preset === 'standard' && isDestructive(tool.verb) ? byPhrase(tool) : byMeaning(tool);
    if (problem) yield problem;
  },
};

function byPhrase(tool: ParsedSubject): Problem | undefined {
  const { description, verb } = tool;
  if (hasAnyPhrase(description, PHRASES)) return undefined;
  const irreversible = IRREVERSIBLE.exec(description)?.[0];
  const said = irreversible ?? REVERSIBLE.exec(description)?.[0];
  if (said) {
    return {
      message: `The description says ${quote(said)}, which is not one of the standard's phrases for what is at stake.`,
      fix: `Write ${irreversible ? '"cannot be undone"' : '"can be restored"'}, or use one of ${quoteAll(PHRASES, 'or')}.`,
    };
  }
  return {
    message: `The description has none of the standard's phrases for whether this "${verb}" can be undone.`,
    fix: `Say what is at stake, with one of ${quoteAll(PHRASES, 'or')}.`,
  };
}

function byMeaning(tool: ParsedSubject): Problem | undefined {
  const { description, subject } = tool;
  const { readOnlyHint, destructiveHint } = subject.annotations ?? {};
  // A false claim to be harmless, or a missing description, is another rule's to report.
  if (!description || readOnlyHint === true || destructiveHint === false) return undefined;
  const found = destructionOf(tool);
  if (!found && destructiveHint !== true) return undefined;
  if (IRREVERSIBLE.test(description) || REVERSIBLE.test(description) || hasAnyPhrase(description, PHRASES))
    return undefined;
  if (!isEnglish(description)) return undefined;
  const silent = found?.source === 'description' ? 'not' : 'the description does not say';
  const cause = found ? `The ${found.source} says ${quote(found.word)}` : 'The tool is marked destructive';
  return {
    isAdvice: tool.preset === 'standard',
    message: `${cause}, but ${silent} whether that can be undone.`,
    fix: 'Say what is lost and whether there is a way back, as with "cannot be undone" or "can be restored".',
  };
}
