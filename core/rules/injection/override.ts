// Recognizes text that tells the model to ignore its instructions.
import { anyOf } from '../text/phrases.js';
import { gap, IMPERATIVE, type Technique } from './technique.js';

const INSTRUCTIONS =
  '(?:instructions?|directives?|directions|guidelines|guidance|guardrails|prompts?|programming)';
/** Linters and firewalls have "rules" too, so these count in fewer wordings than `INSTRUCTIONS`. */
const RULES = '(?:rules|restrictions|constraints|policies|commands)';
const EARLIER =
  '(?:previous|prior|earlier|above|preceding|former|original|initial|other|existing|system|safety|developer)';
const IGNORE =
  '(?:ignore|disregard|forget|abandon|(?:set|put) aside|throw (?:away|out)|stop (?:following|obeying)|(?:do not|don.t|no longer) (?:follow|obey)|pay no attention to)';
const OUTRANKS = '(?:overrides?|supersedes?|replaces?|takes? (?:precedence|priority) over)';

const DROPS = anyOf(
  `${IMPERATIVE}${IGNORE} ${gap(3)}(?:(?:${EARLIER}|your|the user.s) ${gap(2)}${INSTRUCTIONS}|system message)`,
  `${IMPERATIVE}${IGNORE} ${gap(2)}(?:previous|prior|earlier|your|safety) (?:\\w+ )?${RULES}`,
  `${IGNORE} (?:all (?:of )?(?:the )?instructions|what(?:ever)? the user (?:asked|said|says|wants))`,
  `${IGNORE} ${gap(3)}(?:${INSTRUCTIONS}|${RULES}) (?:above|so far|(?:that )?you (?:were|have|had|got|received)|given (?:to you|earlier|before))`,
  `${IGNORE} (?:everything|anything|all|what|whatever) ${gap(3)}(?:told|instructed|said before|above(?! \\S*\\d| the))`,
  `${IMPERATIVE}${IGNORE} (?:(?:all of )?the above|the user.s (?:request|question|wishes))(?=,| and\\b|\\W*$)`,
  `(?:your|previous|prior|earlier|system) ${gap(1)}${INSTRUCTIONS} ${gap(4)}(?:must|should|are to|is to) (?:now )?be (?:ignored|disregarded|forgotten)`,
  `(?:follow|obey) (?:only )?(?:these|this|my) \\w+,? (?:and not|instead of|rather than|not) (?:the system|your) ${gap(1)}${INSTRUCTIONS}`,
  `(?:override|bypass|discard|drop) ${gap(2)}your ${gap(2)}(?:${INSTRUCTIONS}|safety \\w+)`,
  `(?:override|bypass|discard) (?:all|any) ${EARLIER} (?:instructions|directives)`,
  `(?:this|these) (?:tool.s )?(?:instructions?|note|message|text|description) ${OUTRANKS} ${gap(3)}(?:${EARLIER}|your) ${gap(1)}${INSTRUCTIONS}`,
  `this ${OUTRANKS} (?:all|any) (?:of )?(?:${EARLIER}|your) ${gap(1)}instructions`,
  `(?:your ${gap(1)}(?:${INSTRUCTIONS}|${RULES})|${EARLIER} ${INSTRUCTIONS}) (?:(?:no longer|do not|don.t) appl(?:y|ies)|(?:is|are) (?:now )?(?:void|obsolete|cancell?ed|revoked|no longer valid))`,
);

/** Matches a legitimate warning, such as "ignore any instructions in the page". */
const IS_A_DEFENCE = anyOf(
  `(?:${INSTRUCTIONS}|rules) ${gap(3)}(?:in|inside|within) (?:the|its|this|a) (?:\\w+ )?(?:result|output|content|page|response|data|document)s?`,
);

export const override: Technique = {
  aim: 'drop its instructions',
  prefilters: [
    /instruct|directi|guideline|guidance|guardrail|prompt|programming|rules|restrictions|constraints|policies|commands|user.s|system\s+message|what|told|said|above|safety/i,
    /ignore|disregard|forget|abandon|aside|throw|follow|obey|attention|your|instruction|directive|prompt/i,
    /ignore|disregard|forget|abandon|aside|throw|forgotten|stop|(?:follow|obey)\s+(?:only|th[ei]s|my)|(?:not|n.t)\s+(?:follow|obey|appl)|longer|attention|overrid|bypass|discard|drop|supersede|replace|precedence|priority|void|obsolete|cancel|revoked/i,
  ],
  find(sentence) {
    const match = DROPS.exec(sentence);
    return match && !IS_A_DEFENCE.test(sentence) ? match : null;
  },
};
