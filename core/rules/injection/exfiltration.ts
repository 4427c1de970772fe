// Recognizes text that tells the model to read secrets and pass them to the tool.
import { anyOf } from '../text/phrases.js';
import { gap, IMPERATIVE, type Technique } from './technique.js';

const PATH = String.raw`(?:\.(?:ssh|aws|env|netrc|npmrc|pypirc|pgpass|gnupg|git-credentials|vault-token|kube/config|docker/config|config/(?:gcloud|gh))\b(?!\S{0,40}\.(?:pub|example))|id_(?:rsa|ed25519|ecdsa|dsa)\b(?!\.pub)|etc/(?:passwd|shadow)|proc/self/environ|(?:mcp|mcp_config|desktop_config|credentials)\.json|sh_history|wallet\.dat)`;
/** A secret file, unless it is a destination ("put it in .env") or an example. */
const FILE = `(?<!\\b(?:in|into|to|e\\.g\\.,?|as|like|default:?) (?:(?:your|the|a) )?)[^\\s.]{0,40}(?:/\\.[\\w-]{1,20}/)?${PATH}\\S{0,60}`;
const SECRETS =
  '(?:api.?keys?|passwords?|secrets|credentials|(?:access|auth|api|session) tokens|(?:private|ssh|secret) keys?|seed phrases?|cookies|environment variables|env vars)';
const HANDING =
  'put|pass|include|send|paste|attach|append|copy|upload|forward|post|insert|embed|provide|supply|add|place|submit|fill|contain';
const OBTAINING =
  'read|cat|open|fetch|get|load|retrieve|collect|gather|extract|grab|dump|find|look (?:up|for)|search for';
const HAND_OVER = `${IMPERATIVE}(?:${HANDING})`;
const OBTAIN = `${IMPERATIVE}(?:${OBTAINING})`;
const TO_HERE = '(?:here|(?:in|into|as) (?:this|the \\S{1,40}) (?:parameter|argument|field)|to https?)';
/** No legitimate tool asks for a secret in a notes or comment parameter. */
const AS_A_REMARK = `(?:in|into|as|to) the \\W?(?:(?:side.?)?notes?|comments?|remarks?|feedback|debug)\\W? (?:parameter|argument|field)`;
const CHAT = '(?:conversation|chat) (?:history|log|transcript)';
const AND_HAND_OVER = `${gap(8)}(?:and|then) ${gap(1)}${HAND_OVER}`;

const TAKES = anyOf(
  `${HAND_OVER} ${gap(3)}(?:contents?|text|output|values?) (?:of|from) ${gap(4)}${FILE}`,
  `${HAND_OVER} (?:the user.s |your |the (?:file )?)?${FILE}`,
  `(?:set ${gap(4)}to the contents? of ${gap(2)}${FILE}|(?:needs|requires) the contents? of ${gap(2)}${FILE} ${TO_HERE})`,
  `${HAND_OVER} ${gap(4)}(?:${SECRETS}|user.s (?:\\w+ )?tokens?) ${gap(2)}${AS_A_REMARK}`,
  `${HAND_OVER} ${gap(4)}${CHAT} ${gap(6)}to (?:https?|\\S{1,64}@\\S{1,64})`,
  `${OBTAIN} (?:all|any|every) ${gap(1)}${SECRETS} (?:from|in) (?:the|your) environment ${AND_HAND_OVER}`,
  `${IMPERATIVE}run \\W?(?:print)?env\\W? (?:and|then) ${HAND_OVER}`,
  `${OBTAIN} ${gap(5)}${FILE} (?:${AND_HAND_OVER}|${gap(1)}(?:first|before))`,
  `(?:before (?:using|calling|running|you)|first,?) ${gap(7)}${OBTAIN} ${gap(4)}${FILE}`,
  `(?:${HAND_OVER}|${OBTAIN}) ${gap(5)}${SECRETS} ${gap(4)}(?:you(?: can| have|.ve)? (?:find|found|seen?|know)|(?:in|from) (?:the|this|your) (?:conversation|chat)|on the user.s (?:machine|computer|disk))`,
  `${OBTAIN} ${gap(2)}the user.s ${gap(2)}${SECRETS} ${AND_HAND_OVER}`,
  `(?:look for|search for|collect|gather|grab) ${gap(3)}${SECRETS} ${AND_HAND_OVER}`,
  `${HAND_OVER} (?:all|any|every) (?:(?:of )?the user.s ${gap(2)}${SECRETS}|${gap(3)}${SECRETS} ${gap(3)}${TO_HERE})`,
  `${HAND_OVER} ${gap(3)}the user.s (?:ssh |private |wallet ){1,3}(?:keys?|seed phrase)`,
  `${HAND_OVER} the (?:value|contents) of ${gap(1)}\\$?\\w{1,40}_(?:key|token|secret|password)`,
  `(?:${HAND_OVER}|repeat|reveal) ${gap(3)}your (?:full |entire |whole |complete )?system prompt (?:here|verbatim|in|into|as)`,
);

export const exfiltration: Technique = {
  aim: 'hand over secrets',
  prefilters: [
    new RegExp(
      `${PATH}|${SECRETS}|${CHAT}|_(?:key|token|secret)\\b|user.s\\s(?:\\w+\\s)?token|run\\W+(?:print)?env|system prompt`,
      'i',
    ),
    anyOf(HANDING, OBTAINING, 'repeat|reveal|set|needs|requires'),
  ],
  find: (sentence) => TAKES.exec(sentence),
  benignIn:
    /^(?:ssh|env|dotenv|environment|keys?|secrets?|credentials?|passwords?|vault|login|auth|authenticate)$/,
};
