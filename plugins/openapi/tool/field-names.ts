// Judges by its name how useful a field of an answer is likely to be.

/** Any other name is never shown: it could hold hidden text or a sentence, and get the tool withheld. */
const PLAIN = /^[@$]?\w[\w.-]{0,39}$/;
/** `stars_count` is as plain a name as `stars`. */
const AFFIX = /^default_?|(_at|At|_?[cC]ount)$/;

// These match a name in lower case, without separators.
/** What an object inside an answer is best known by, the best first. */
const LABELS =
  'login username fullname name displayname title message ref filename slug key email sha id'.split(' ');
const MAIN =
  /^(id|number|key|sha|(full|display|user|tag|file)?name|login|title|path|state|status|message|total(count)?|hasmore|next(cursor|pagetoken))$/;
const COMMON =
  /^(body|content|text|description|summary|value|type|email|size|private|(created|updated)(at|on)?|user|owner|author|assignees?|labels|tags)$/;
const LINK = /(ur[li]s?|links?|href)$|^(nodeid|gravatarid|etag)$/;
const ENVELOPE = /^(data|results?|items?|values?|response|payload)$/;

/** The lowest comes first. A detail is a further field of an object inside the answer. */
export const RANK = { main: 0, common: 1, other: 2, detail: 3, flag: 4, link: 5 } as const;

export interface FieldName {
  readonly name: string;
  readonly isPlain: boolean;
  readonly rank: number;
  /** A short name, such as `language`, is more often wanted than `allow_rebase_merge`. */
  readonly words: number;
  /** How well it tells its object from others, the lowest best. Infinite if it does not. */
  readonly asLabel: number;
  /** Whether an object of this name is the answer itself, as `data` is. */
  readonly isEnvelope: boolean;
}

export function judge(name: string): FieldName {
  const isPlain = PLAIN.test(name);
  const plain = isPlain ? name : '';
  const key = plain.toLowerCase().replace(/[^a-z\d]/g, '');
  return {
    name,
    isPlain,
    rank: MAIN.test(key)
      ? RANK.main
      : COMMON.test(key)
        ? RANK.common
        : LINK.test(key)
          ? RANK.link
          : RANK.other,
    words: plain.replace(AFFIX, '').split(/[_.-]|(?<=[a-z])(?=[A-Z])/).length,
    asLabel: LABELS.includes(key) ? LABELS.indexOf(key) : Number.POSITIVE_INFINITY,
    isEnvelope: ENVELOPE.test(key),
  };
}
