// Chooses the fields of an answer that its tool's listing names, the most useful first.
import type { Shape, Shapes } from '../schema/shapes.js';

/** About how many characters the fields take. Every listing of the tool pays for them. */
const LENGTH = 240;
/** A wrapper's name stands before each field of its items, and may take this much more. */
const LENGTH_WITH_WRAPPER = 2 * LENGTH;
const MAX_WRAPPER_FIELDS = 6;
/** Any other name is counted but not shown: it could hold hidden text or a sentence, and get the tool withheld. */
const PLAIN_NAME = /^[@$]?\w[\w.-]{0,39}$/;

// These match a name in lower case, without separators.
/** What an object inside the answer is best known by, the best first. */
const LABELS =
  'login username fullname name displayname title message ref filename slug key email sha id'.split(' ');
const MAIN =
  /^(id|number|key|sha|(full|display|user|tag|file)?name|login|title|path|state|status|message|total(count)?|hasmore|next(cursor|pagetoken))$/;
const COMMON =
  /^(body|content|text|description|summary|value|type|email|size|private|(created|updated)(at|on)?|user|owner|author|assignees?|labels|tags)$/;
const LINK = /(ur[li]s?|links?|href)$|^(nodeid|gravatarid|etag)$/;
const WRAPPED = /^(data|results?|items?|values?|response|payload)$/;

/** `stars_count` is as plain a name as `stars`. */
const AFFIX = /^default_?|(_at|At|_?[cC]ount)$/;

/** The lowest comes first. */
const RANK = { main: 0, common: 1, other: 2, detail: 3, flag: 4, link: 5 };

interface Candidate {
  /** Such as `user.login` or `labels[].name`. */
  readonly path: string;
  readonly rank: number;
  /** The words in its name. A short one, such as `language`, is more often wanted than `default_merge_style`. */
  readonly words: number;
  /** The length of the wrapper's name in its path. */
  readonly wrapperLength: number;
}

/** Such as "id, title, user.login and 12 more". Empty if there is no field to name. */
export function answerFields(shape: Shape, shapes: Shapes): string {
  const all = candidatesIn(shape, shapes, '');
  const ranked = all
    .filter(({ path }) => path)
    .sort((a, b) => a.rank - b.rank || a.wrapperLength - b.wrapperLength || a.words - b.words);
  let [length, wrapperLength] = [0, 0];
  const shown = ranked.filter((one) => {
    length += one.path.length + 2;
    wrapperLength += one.wrapperLength;
    return length - wrapperLength <= LENGTH && length <= LENGTH_WITH_WRAPPER;
  });
  const fieldsIn = (some: readonly Candidate[]) => some.filter(({ rank }) => rank !== RANK.detail).length;
  const rest = fieldsIn(all) - fieldsIn(shown);
  const paths = shown.map(({ path }) => path).join(', ');
  return paths && rest > 0 ? `${paths} and ${rest} more` : paths;
}

/** One for each field, and details of the objects among them. One that may not be shown has no path. */
function candidatesIn(shape: Shape, shapes: Shapes, wrapper: string): Candidate[] {
  if (!shapes.spend(shape.fields.size)) return [];
  const mayWrap = !wrapper && !shape.isList && shape.fields.size <= MAX_WRAPPER_FIELDS;
  return [...shape.fields].flatMap(([name, sources]): Candidate[] => {
    const candidate = (path: string, rank: number) => ({
      path,
      rank,
      words: wordsIn(name.replace(AFFIX, '')),
      wrapperLength: wrapper.length,
    });
    if (!PLAIN_NAME.test(name)) return [candidate('', RANK.link)];
    const inner = shapes.of(sources);
    if (inner.isWriteOnly) return [];
    const path = `${wrapper}${name}${inner.isList ? '[]' : ''}`;
    const rank = rankOf(name, inner);
    if (inner.fields.size === 0 || rank === RANK.link) return [candidate(path, rank)];
    if (mayWrap && (inner.isList || WRAPPED.test(bare(name)))) return candidatesIn(inner, shapes, `${path}.`);

    const names = shapes.spend(inner.fields.size) ? innerNames(inner) : [];
    const [label, ...details] = names.map((one) => `${path}.${one}`);
    return [candidate(label ?? path, rank), ...details.map((one) => candidate(one, RANK.detail))];
  });
}

const namesByShape = new WeakMap<Shape, string[]>();

/** The main fields of an object inside the answer, its label first. */
function innerNames(shape: Shape): string[] {
  let names = namesByShape.get(shape);
  if (names) return names;
  const plain = [...shape.fields.keys()].filter((name) => PLAIN_NAME.test(name));
  const keys = plain.map(bare);
  const label = plain[keys.indexOf(LABELS.find((one) => keys.includes(one)) ?? '')];
  const main = plain.filter((name, index) => name !== label && MAIN.test(keys[index] as string));
  names = [...(label ? [label] : []), ...main.slice(0, 2)];
  namesByShape.set(shape, names);
  return names;
}

function rankOf(name: string, { types }: Shape): number {
  const key = bare(name);
  if (MAIN.test(key)) return RANK.main;
  if (COMMON.test(key)) return RANK.common;
  if (LINK.test(key)) return RANK.link;
  // `draft` and `merged` are states, and `allow_rebase_merge` is a setting.
  return types.includes('boolean') && wordsIn(name) > 1 ? RANK.flag : RANK.other;
}

function bare(name: string): string {
  return name.toLowerCase().replace(/[^a-z\d]/g, '');
}

function wordsIn(name: string): number {
  return name.split(/[_.-]|(?<=[a-z])(?=[A-Z])/).length;
}
