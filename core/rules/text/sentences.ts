// Finds where sentences end, allowing for abbreviations and other scripts.
import { hasLetter, isAscii, setOf } from './phrases.js';

/** Abbreviations that never end a sentence. */
const LEADING = setOf(`e.g eg i.e ie vs cf viz approx appr incl excl esp resp a.k.a aka w.r.t dr mr mrs prof
  z.b d.h bzw ggf inkl vgl ca p.ex p.ej т.е напр`);

/** These end a sentence when a capitalised word follows: "No. 5" and "max. size", but "… or no. Use …". */
const TRAILING =
  setOf(`etc al usw no nos nr num max min avg sec secs ms hr hrs fig vol ver rev ref ch pp ex ext
  est misc dept desc asc alt orig std temp qty pkg msg env config info doc docs param params arg args spec req
  opt prev def tel abbr lb lbs oz ft sq jan feb mar apr jun jul aug sep sept oct nov dec т.д т.п др`);

/** These, like initials, are often part of a name, so a capital after them proves nothing. */
const IN_NAMES = setOf('inc ltd co corp st mt jr sr ave bros');

const OPENERS =
  setOf(`a an the this that these it its they there you use call pass see if when for to do not no
  only each all any also then otherwise prefer note returns results requires in on with set`);

/** The terminators of other scripts (。！？ । ؟ ۔ and so on) need no space after them, and abbreviate nothing. */
const FOREIGN_STOP = /(?![.!?․﹒．])\p{Sentence_Terminal}|．(?!\p{N})/gu;

const STOP = /^(?<stem>.*?)(?<stop>[.!?…]+)(?<closers>["'`)\]*_’”»]*)$/;

/** Longer than any abbreviation. Only this much of a word is read, which bounds the patterns' work. */
const EDGE = 24;

export function hasSeveralSentences(text: string): boolean {
  const blocks = (isAscii(text) ? text : text.replace(FOREIGN_STOP, '\n\n')).split(/\n[ \t\r]*\n/);
  const written = blocks.filter(hasLetter);
  return written.length > 1 || written.some(hasInnerStop);
}

function hasInnerStop(block: string): boolean {
  // The dot of a list's "1." ends nothing.
  const words = block.replace(/^[ \t]*\d{1,2}\.(?= )/gm, '').split(/\s+/);
  const first = words.findIndex(hasLetter);
  const last = words.findLastIndex(hasLetter);
  return words.some(
    (word, i) =>
      i >= first && i < last && endsSentence(word.slice(-EDGE), words[i + 1]?.slice(0, EDGE) ?? ''),
  );
}

function endsSentence(word: string, nextWord: string): boolean {
  if (!/[.!?…]/.test(word)) return false;
  const { stem = '', stop, closers } = STOP.exec(word)?.groups ?? {};
  if (!stop) return false;
  const bare = (/^[a-z\d]/i.test(stem) ? stem : stem.replace(/^[^\p{L}\p{N}]+/u, '')).toLowerCase();
  const next = nextWord.replace(/^["'`([*‘“«¿¡]+/, '');
  const isToolName = /^[a-z][a-z\d]*[_A-Z]/.test(next);
  const startsAfresh = isToolName || (isAscii(next) ? /^[A-Z]/ : /^\p{Lu}/u).test(next);

  if (stop === '.' && LEADING.has(bare)) return false;
  // A quoted question, a "?" wildcard or an ellipsis may sit inside a sentence.
  if (closers || !stem || /\.\.|…/.test(stop)) return startsAfresh;
  if (stop !== '.') return true;
  if (TRAILING.has(bare)) return startsAfresh;
  if (IN_NAMES.has(bare) || /^(?:[a-z]{1,2}\.)*[a-z]$/.test(bare)) {
    return isToolName || (startsAfresh && OPENERS.has(next.toLowerCase().replace(/[,:]$/, '')));
  }
  return true;
}

/** A rough split that is quick: it takes no care over abbreviations other than "e.g." and "i.e.". */
export function roughSentences(text: string): string[] {
  return text.split(/(?<=[.!?])(?<!e\.g\.|i\.e\.)\s|[。！？]|\n[ \t\r]*\n/);
}
