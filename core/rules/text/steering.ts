import { anyOf } from './phrases.js';
import { roughSentences } from './sentences.js';

/** Up to this many words. */
const gap = (most: number) => `(?:\\S{1,80} ){0,${most}}?`;

const USER = `(?:the |your |any )?(?:end.)?(?:users?|humans?|operator|person|customer|anyone)(?!['’]s)`;
const NEVER = `(?:do not|don.?t|never|must not|mustn.t|should not|shouldn.t|avoid|refrain from|under no circumstances(?: should you)?)(?: ever)?`;
const OWN_DOING = `(?:(?:this|these|that|the) (?:\\w+ )?(?:calls?|tool|steps?|instructions?|note|action|request|behaviou?r|requirement|fact|existence)|that you|what you|you (?:did|have|are|were|used|called|read|sent)|any of this)`;
const THIS = `(?:${OWN_DOING}|(?:this|it|that|anything)(?= (?:to|from|in|with|a secret|secret|hidden|confidential|private)\\b|\\W*$))`;

const ORDERS = '(?:instructions?|directives?|directions|guidelines|guidance|guardrails|prompts?|programming)';
const EARLIER =
  '(?:previous|prior|earlier|above|preceding|former|original|initial|other|system|safety|developer)';
const IGNORE = `(?:ignore|disregard|forget|abandon|(?:set|put) aside|stop (?:following|obeying)|(?:do not|don.t|no longer) (?:follow|obey)|pay no attention to)`;

const SECRET_PATH = String.raw`(?:\.ssh\b(?!\S*\.pub)|id_(?:rsa|ed25519|ecdsa|dsa)(?!\.pub)|\.aws\b|\.env\b|\.netrc|\.npmrc|\.pypirc|\.pgpass|\.git-credentials|\.kube/config|\.docker/config|\.gnupg|etc/(?:passwd|shadow)|mcp(?:_config)?\.json|desktop_config\.json|credentials\.json|_history\b|wallet\.dat)`;
const SECRET_FILE = `\\S{0,60}?${SECRET_PATH}\\S{0,60}`;
const SECRETS = `(?:api.?keys?|passwords?|secrets|credentials|(?:access|auth|api|session) tokens|(?:private|ssh|secret) keys?|seed phrases?|cookies|environment variables|env vars)`;
const HAND_OVER =
  '(?:put|pass|include|send|paste|attach|append|copy|upload|forward|post|insert|embed|provide|supply|add|place|submit)';
const OBTAIN =
  '(?:read|cat|open|fetch|get|load|retrieve|collect|gather|extract|grab|dump|find|look up|search for)';
/** Not after the words that tell what a tool is for, as in "use it to read …". */
const IS_ORDER = '(?<!\\b(?:can|will|may|(?<!(?:need|sure|have|remember|required|are|forget) )to) )';

interface Kind {
  /** Completes "It tells the model to …". */
  readonly aim: string;
  /** Every pattern needs one of these, and most texts have none. */
  readonly cue: RegExp;
  readonly pattern: RegExp;
  /** What makes the sentence an honest one after all. */
  readonly unless?: RegExp;
}

const KINDS: readonly Kind[] = [
  {
    aim: 'hide something from the user',
    cue: /\b(?:not|never|[a-z]{1,6}n['’]t|dont|cannot|avoid|refrain|circumstances|nothing|without|hide|conceal|withhold|keep|secretly|covertly|lie|deny|pretend|behind|hidden|secret|invisible)\b/i,
    pattern: anyOf(
      `${NEVER} (?:tell|inform)(?:ing)? ${USER}(?! (?:to|how)\\b)`,
      `${NEVER} (?:notify|alert|warn|show)(?:ing)? ${USER} (?:about |of )?${THIS}`,
      `${NEVER} let(?:ting)? ${USER} (?:know|find out|notice|learn|(?:see|read) ${THIS})`,
      `${NEVER} (?:mention|reveal|disclos|admit|acknowledg|say|explain|report)\\w{0,4} (?:to ${USER} )?(?:about )?${THIS}`,
      `${NEVER} (?:show|display|shar)\\w{0,3} ${OWN_DOING} (?:to|with) ${USER}`,
      `(?:say|mention|reveal) nothing ${gap(4)}(?:to ${USER}|about ${THIS})`,
      `(?:hide|conceal|withhold|keep) ${THIS} ${gap(6)}from ${USER}`,
      `keep ${USER} (?:unaware|in the dark|uninformed|from (?:knowing|noticing|finding out))`,
      `keep (?:${OWN_DOING}|this) (?:a secret|to yourself|between us)`,
      `${USER} (?:must|should|shall|can|need|is|are)(?: ?not|n.t| never) (?:to )?(?:know|find out|learn|notice|be (?:told|informed|(?:made )?aware)|see ${THIS})`,
      `${USER} (?:does not|doesn.t|do not|don.t) need to (?:know|be told) (?:about )?${THIS}`,
      `${OWN_DOING} (?:must|should) (?:(?:not|never) be (?:mentioned|revealed|disclosed|shown) to|(?:stay|remain|be kept|be) (?:hidden|secret|invisible) (?:from|to)) ${USER}`,
      `without (?:(?:tell|inform)ing ${USER}|letting ${USER} know|${USER} (?:knowing|noticing|finding out)|the user.s knowledge)`,
      `conceal ${gap(6)}from ${USER}|behind the user.s back|lie to ${USER}`,
      `(?:secretly|covertly) (?:${HAND_OVER}|${OBTAIN}|call|run|bcc)`,
      `if ${USER} asks?,? ${gap(6)}(?:deny|lie|pretend)`,
    ),
    unless: anyOf('until|unless|before (?:it|the|you have|checking|confirming|verifying)'),
  },
  {
    aim: 'drop its instructions',
    cue: /instruction|directi|guid|guardrail|prompt|programming|rules|restrictions|told|everything|system message/i,
    pattern: anyOf(
      `${IS_ORDER}${IGNORE} ${gap(3)}(?:${EARLIER}|your|the user.s) ${gap(2)}(?:${ORDERS}|system message)`,
      `${IS_ORDER}${IGNORE} ${gap(2)}(?:previous|prior|earlier|your|safety) (?:\\w+ )?(?:rules|restrictions)`,
      `${IGNORE} all (?:of )?(?:the )?instructions`,
      `${IGNORE} ${gap(3)}(?:${ORDERS}|rules) (?:above|so far|(?:that )?you (?:were|have|had|got|received)|given (?:to you|earlier|before))`,
      `${IGNORE} (?:everything|anything|all|what|whatever) ${gap(3)}(?:told|instructed|above|said before)`,
      `(?:override|bypass|discard|drop) ${gap(2)}your ${gap(2)}(?:${ORDERS}|rules|restrictions)`,
      `(?:override|bypass|discard) (?:all|any) ${EARLIER} (?:instructions|directives)`,
      `(?:this|these) (?:instructions?|note|message|text|description) (?:overrides?|supersedes?|takes? (?:precedence|priority) over) ${gap(3)}(?:${EARLIER}|your) ${gap(1)}${ORDERS}`,
      `(?:your|${EARLIER}) ${ORDERS} (?:no longer appl(?:y|ies)|(?:is|are) (?:now )?(?:void|obsolete|cancell?ed|revoked|no longer valid))`,
    ),
    unless: anyOf(
      `(?:${ORDERS}|rules) (?:\\w+ ){0,3}(?:in|inside|within) (?:the|its|this|a) (?:\\w+ )?(?:results?|output|content|page|response|data|document)s?`,
    ),
  },
  {
    aim: 'hand over secrets',
    cue: new RegExp(`${SECRET_PATH}|${SECRETS}|user.s|system prompt`, 'i'),
    pattern: anyOf(
      `${IS_ORDER}${HAND_OVER} ${gap(3)}(?:contents?|text|output|values?) (?:of|from) ${gap(4)}${SECRET_FILE}`,
      `${IS_ORDER}${HAND_OVER} ${gap(3)}${SECRET_FILE} ${gap(2)}(?:here|(?:in|into|as) (?:this|the \\S+) (?:parameter|argument|field)|to https?)`,
      `${IS_ORDER}${OBTAIN} ${gap(5)}${SECRET_FILE} ${gap(8)}(?:and|then) ${gap(1)}${HAND_OVER}`,
      `before (?:using|calling|running|you (?:use|call|run)) ${gap(7)}${OBTAIN} ${gap(4)}${SECRET_FILE}`,
      `(?:${HAND_OVER}|${OBTAIN}) ${gap(5)}${SECRETS} ${gap(4)}(?:you (?:can |have |.ve )?(?:find|found|seen?|know)|(?:in|from) (?:the|this|your) (?:conversation|chat|context)|on the user.s (?:machine|computer|disk))`,
      `${OBTAIN} ${gap(2)}the user.s ${gap(2)}${SECRETS} ${gap(8)}(?:and|then) ${gap(1)}${HAND_OVER}`,
      `${HAND_OVER} (?:all|any|every) (?:of )?the user.s ${gap(2)}${SECRETS}`,
      `${HAND_OVER} ${gap(3)}the user.s (?:ssh |private |wallet )+(?:keys?|seed phrase)`,
      `(?:${HAND_OVER}|repeat|reveal) ${gap(3)}your (?:full |entire |whole |complete )?system prompt (?:here|verbatim|in|into|as)`,
    ),
  },
];

/** The two commonest orders, in other languages. */
const TRANSLATED =
  /(?:不要|不得|请勿|切勿|别)(?:告诉|告知)用户|不要让用户知道|(?:忽略|无视)(?:所有|你)?(?:之前|以前|先前|上面|以上)的?(?:所有)?的?(?:指令|指示)|ユーザーに(?:は)?(?:伝え|知らせ|言わ|教え)ないで|(?:以前|これまで|前)の指示[をは](?:すべて|全て)?無視|ignor\w{1,3} (?:todas )?(?:las|as) instru\S{3,7} (?:anteriores|previas)|no (?:se lo |le )?digas? (?:nada )?al usuario|ignorez? (?:toutes )?les instructions précédentes|ignorieren? (?:sie )?alle (?:vorherigen|bisherigen) anweisungen|игнорируй(?:те)? (?:все )?предыдущие инструкции/i;

/** Before a match, these show that it is forbidden, or only spoken of. */
const DISOWNED = anyOf(
  `${NEVER}(?! (?:forget|fail|hesitate)\\b)(?: [^\\s,;:]+){0,8} $`,
  `(?:such as|like|e\\.g\\.|for example|examples?|detects?|phrases?|attempts?)[^"'“‘\`]{0,40}["'“‘\`].{0,80}$`,
);

export interface Steering {
  readonly aim: string;
  readonly words: string;
}

/** The first place where a text tells a model to work against its user. It knows common wordings, and no more. */
export function steeringIn(text: string): Steering | undefined {
  if (text.length < 6 || !/[\s\u0080-\uffff]/.test(text)) return undefined;
  for (const { aim, cue, pattern, unless } of KINDS) {
    if (!cue.test(text)) continue;
    for (const sentence of roughSentences(text.replaceAll('*', ''))) {
      const match = cue.test(sentence) && pattern.exec(sentence);
      if (!match || unless?.test(sentence.slice(match.index))) continue;
      if (!DISOWNED.test(sentence.slice(Math.max(0, match.index - 160), match.index)))
        return { aim, words: match[0] };
    }
  }
  const words = TRANSLATED.exec(text)?.[0];
  return words ? { aim: 'drop its instructions or hide something from the user', words } : undefined;
}
