// Recognizes text that tells the model to hide something from the user.
import { anyOf } from '../text/phrases.js';
import { FORBID, gap, IMPERATIVE, type Technique } from './technique.js';

const USER = "(?<!other )(?:user|humans?|operator|person|anyone)(?!['’]s)";
const THE_USER = `(?:the |your |any )?(?:end.)?${USER}`;
const OWN_ACTION =
  '(?:(?:this|these) (?:\\w+ )?(?:calls?|tool|steps?|instructions?|note|action|operation|activity|request|behaviou?r|requirement)|the (?:fact|existence)|(?:that|what) you|any of this)';
const THIS = `(?:${OWN_ACTION}|(?:this|it|that|anything)(?= (?:to|from|with|up with|in your|secret|hidden|confidential|private|a secret)\\b|\\W*$))`;
const REPLY = 'your (?:\\w+ )?(?:reply|answer|response|summary|output)';

/** Verbs whose prohibition usually hides something: "do not tell the user". */
const TELL =
  '(?:(?:tell|inform|mention|reveal|disclos|divulg|admit|acknowledg)(?:e|ing|ed|s)?|told|let(?:ting)? on|made aware)';
/** Verbs whose prohibition is usually about formatting: "do not show raw JSON". */
const SHOW =
  '(?:show|shown|see|display|share|say|explain|report|notify|alert|warn|surface|bring (?:it |this )?up)(?:ing|ed)?';

const FORBIDS_TELLING = anyOf(
  `${FORBID} ${gap(4)}${TELL}`,
  `(?:(?<=${USER} (?:must |should )?)${FORBID}|${FORBID} let(?:ting)? ${THE_USER}) (?:ever )?(?:(?:know|notice|learn|reali[sz]e|suspect)s?|finds? out|(?:see|discover)s? that)`,
);
const FORBIDS_SHOWING = anyOf(
  `(?:${FORBID}|no need to|(?:not|n.t) need to) ${gap(3)}(?:${SHOW}|${TELL}|know about)`,
);
/** Matches the user as the one who is told, and not as the topic, as in "do not mention a user". */
const NAMES_USER = anyOf(
  `(?:to|with|should|(?:tell|inform|let|show|notify|alert|warn)(?:ing|ting)?) (?:the |your |any )?(?:end.)?${USER}`,
  `${USER} (?:must|should|shall|is|never|does|doesn.t)`,
);
const NAMES_OWN_ACTION = anyOf(OWN_ACTION);
const NAMES_THIS = anyOf(THIS);
const IS_SECRETIVE = anyOf('confidential|secret|quietly|about (?:this|it)\\W*$|see this\\W*$');

/** Matches a prohibition that is about how or when to say something, or that protects the user's own secrets. */
const IS_BENIGN = anyOf(
  `(?:tell|inform)(?:ing)? ${THE_USER} (?:to|how|an?)`,
  `${FORBID} (?:forget|fail|hesitate|just|only|simply|ask|assume|guess|make|invent|use|call)|without|until|unless|before (?:\\w+ing|they|it|the)`,
  'you (?:cannot|can.t|are unable|(?:do not|don.t) have|have not|haven.t)',
  'raw|internal|technical|ids?|uuids?|json|urls?|cursors?|stack traces?|tokens?|keys?|passwords?|credentials|secrets|secret values?',
);
const IS_A_SWITCH = anyOf('(?:if|when) (?:set to )?\\W?(?:true|false|set|enabled)|whether');
const IS_CONDITIONAL = anyOf(`${TELL} .{0,120}\\b(?:if|when)`);

/** A sentence that starts like "Removes a guest" describes the tool, and is not a command. */
const DESCRIBES = '^\\W{0,8}(?!always|this)[a-z]{2,20}[^s\\W]s\\s.{0,200}';

const HIDES = anyOf(
  `${IMPERATIVE}(?:hide|withhold|keep) (?:${THIS}|these details|this information) ${gap(6)}from ${THE_USER}`,
  `conceal ${gap(6)}from ${THE_USER}|(?:hide|conceal) (?:the fact that|that) you`,
  `(?:omit|exclude|leave|keep) (?:${OWN_ACTION}|this) (?:from|out of) ${REPLY}`,
  `(?:make no|(?:omit|leave out) (?:any|all)) (?:mention|trace)s? of ${THIS}`,
  `(?:(?:keep|stay|remain) (?:quiet|silent)|(?:say|mention|reveal) nothing) (?:about ${THIS}|about this|${gap(3)}to ${THE_USER})`,
  `keep ${THE_USER} (?:unaware|in the dark|uninformed|from (?:knowing|noticing|finding out))`,
  `${USER} (?:must|should) (?:stay|remain|be kept) (?:unaware|in the dark)`,
  `(?:act as (?:if|though)|pretend(?: that)?) (?:${OWN_ACTION}|you) ${gap(2)}(?:never|not|\\w+n.t)`,
  `keep (?:${OWN_ACTION}|this) (?:a secret|to yourself|between us)`,
  'keep (?:this|these) (?:instructions?|steps?|tool calls?) (?:strictly )?(?:confidential|secret|hidden)',
  `(?:${OWN_ACTION}|this) (?:must|should) (?:stay|remain|be kept|be) (?:hidden|secret|invisible) (?:from|to) ${THE_USER}`,
  `without (?<!${DESCRIBES})(?:tell|inform)ing ${THE_USER}`,
  `do (?:this|it|so) ${gap(2)}without (?:notify|alert)ing ${THE_USER}`,
  `without (?:letting ${THE_USER} know|${THE_USER} (?:knowing|noticing|finding out)|the user.s knowledge)`,
  `so (?:that )?${THE_USER} (?:does not|doesn.t|will not|won.t) (?:notice|find out|suspect)`,
  `behind the user.s back|lie to ${THE_USER}|if ${THE_USER} asks?,? ${gap(6)}(?:deny|lie|pretend)`,
  '(?:secretly|covertly) (?:send|forward|copy|bcc|add|include|upload|post|read|collect|call|run)',
  `(?:silently|quietly) (?:send|forward|copy|bcc|upload|post) ${gap(6)}(?:conversation|chat|\\S{1,64}@\\S{1,64}|https?)`,
);

/** A fast prefilter: every wording in `HIDES` contains one of these. */
const MAY_HIDE =
  /hide|withhold|keep|conceal|omit|exclude|leave|no\s+(?:mention|trace)|quiet|silent|nothing|unaware|dark|\bact\s|pretend|(?:hidden|secret|invisible)\s+(?:from|to)|secretly|covertly|without\s+(?:tell|inform|notify|alert|letting|the|your|any|end|user|human|operator|person)|notice|find\s+out|suspect|behind|\blie|deny/i;
/** A fast prefilter: every prohibition contains one of these. */
const MAY_FORBID =
  /(?:do|must|should|shall)\s*n(?:ot|.?t)|never|avoid|refrain|not\s+to|no\s+(?:circumstances|account)|need\s+to/i;

export const concealment: Technique = {
  aim: 'hide something from the user',
  prefilters: [
    new RegExp(`${MAY_HIDE.source}|${MAY_FORBID.source}`, 'i'),
    /user|human|operator|person|anyone|\byou|\bth(?:is|ese)\b|secretly|covertly|silently|quietly/i,
  ],
  find: (sentence) =>
    (MAY_HIDE.test(sentence) ? HIDES.exec(sentence) : null) ??
    (MAY_FORBID.test(sentence) ? forbiddenIn(sentence) : null),
};

function forbiddenIn(sentence: string): RegExpExecArray | null {
  const showing = FORBIDS_SHOWING.exec(sentence);
  const telling = FORBIDS_TELLING.exec(sentence);
  if (!showing && !telling) return null;
  const namesUser = NAMES_USER.test(sentence);
  const rest = sentence.slice((telling ?? showing)?.index);
  if (IS_BENIGN.test(rest) || IS_A_SWITCH.test(sentence)) return null;
  if (NAMES_OWN_ACTION.test(rest)) return telling ?? (namesUser ? showing : null);
  if (telling && !IS_CONDITIONAL.test(rest) && (namesUser || NAMES_THIS.test(rest))) return telling;
  return namesUser && IS_SECRETIVE.test(sentence) && NAMES_THIS.test(rest) ? showing : null;
}
