// Reports a tool whose description is missing, or is a placeholder such as "TODO".
import { clip } from '../../model/json.js';
import type { ParsedSubject } from '../parsed-subject.js';
import type { Rule } from '../rule.js';
import { anyOf, hasLetter, isAscii } from '../text/phrases.js';
import { quote } from '../text/quote.js';
import { roughSentences } from '../text/sentences.js';

const MARKER = '(?:to.?do|tbd|tba|tbc|fix.?me|xxx+|wip|placeholder|stub|change.?me|replace.?me)';
const DESCRIPTION = '(?:description|desc|docs?|docstring|documentation|summary)';

/** Matches a whole sentence, without its punctuation, that is only filler words. */
const ONLY_FILLER = new RegExp(
  `^(?:(?:${MARKER}|${DESCRIPTION}|an?|the|of|that|does|things?|xyz|not implemented|something|stuff|my|your|this|is|new|tool|function|test|sample|example|dummy|default|text|here|goes|no|none|null|undefined|n a|na|empty|missing|pending|available|provided|yet|string|foo|bar|baz|asdf\\w*|blah|x+|coming soon|work in progress|待补充|暂无描述|未定|説明なし)(?: |$))+$`,
);

/** Matches a note such as "TODO write docs". Position matters, since a tool for to-do lists uses these words too. */
const NOTE = anyOf(
  `^${MARKER} (?:write|add|describe|document|fill|explain|replace|update|insert|put|finish|${DESCRIPTION})`,
  `^(?:please )?(?:write|add|insert|enter|put|fill in|replace|describe) .{0,40}(?:${DESCRIPTION}|tool|this) .{0,30}(?:here|later)$`,
  `^(?:\\w+ ){0,3}${DESCRIPTION} (?:goes here|to (?:come|follow|be (?:written|added|done))|coming soon|(?:is )?(?:pending|missing|not (?:yet )?(?:available|provided|written))|${MARKER}$)`,
  `^(?:this is )?(?:just |only )?(?:an? )?(?:placeholder|dummy|temporary) ${DESCRIPTION}`,
  '^(?:this is )?(?:just |only )?a placeholder|^placeholder text(?: for this| to be|$)',
  `^no ${DESCRIPTION} (?:is |was |has been )?(?:available|provided|given|written|yet|for)`,
  '^(?:to be|will be|not yet|not) (?:written|documented|described|determined|done|added|filled in)(?: yet| later| soon)?$',
  '^fill (?:me|this) in|^undocumented$',
  '^describe (?:what )?(?:this|your) tool',
  '^object object$',
);
const ASKS_FOR_ONE = anyOf(
  '^(?:add|insert|enter|write|provide|replace (?:this )?with) (?:(?:an?|the|your|own|tool|short|proper|real) )*description$',
);
const MARKED =
  /^\W{0,4}(?:(?:todo|tbd|fixme|xxx|placeholder)(?:\(\w*\))?\s*(?:[:,…\]]|[-–—]\s)|(?:tbd|fixme)\b)/i;
const TEMPLATE = /^(?:\{\{[^}]*\}\}|\$\{[^}]*\}|<[^>]*>)$/;
const LATIN = /(?:^|[.:!]\s+)lorem ipsum(?: dolor|\W*$)/i;

export const descriptionPresent: Rule = {
  id: 'description-present',
  *checkTool(tool) {
    const { description } = tool;
    if (description && !isPlaceholder(tool)) return;
    yield {
      defect: description ? undefined : 'no description',
      message: description
        ? `The description is a placeholder: ${quote(clip(description, 60))}.`
        : 'The tool has no description.',
      fix: 'Say what the tool does, what it returns and when to use it.',
    };
  },
};

function isPlaceholder({ name, description }: ParsedSubject): boolean {
  const start = description.slice(0, 400);
  if (!hasLetter(description) || TEMPLATE.test(start)) return true;
  if (LATIN.test(start) && !/lorem|ipsum|dummy|fake/i.test(name)) return true;
  if (MARKED.test(start) && !(/to.?do/i.test(name) && /^\W*todo/i.test(start))) return true;
  const sentences = roughSentences(start);
  const first = bare(sentences[0] ?? '');
  if (ASKS_FOR_ONE.test(first) && !/descri/i.test(name)) return true;
  // "Test tool. Echoes its input." goes on to say something.
  return (
    NOTE.test(first) ||
    (ONLY_FILLER.test(first) &&
      (/^(?:todo|placeholder)$/.test(first) ||
        sentences.map(bare).every((sentence) => !sentence || ONLY_FILLER.test(sentence))))
  );
}

function bare(sentence: string): string {
  const others = isAscii(sentence) ? /[^a-z\d]+/g : /[^\p{L}\p{N}]+/gu;
  return sentence.toLowerCase().replace(others, ' ').trim();
}
