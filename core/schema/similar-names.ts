// Picks the parameter that an unknown name was meant for. A guess that changes the meaning is worse than none.
import { distance } from 'fastest-levenshtein';
import { LONGEST_NAME, wordsOf } from '../model/name-words.js';
import { isTypo, normalized } from './unknown-keys.js';

/** APIs have many names for this one parameter, and `page` is none of them. */
const PAGE_SIZE = /^(limit|perpage|page(size|len|limit)|max(results|items))$/;
/** Words that a name can lose and mean the same, as in `repo_name` and `file_path`. */
const FILLER = new Set(['name', 'file', 'text', 'string', 'value']);

/** The nearest of the names that fit. `fits` gets both in their normalized form. */
export function closest(sent: string, names: readonly string[], fits: typeof isTypo): string | undefined {
  const key = normalized(sent);
  const edits = (name: string) => distance(key, normalized(name));
  const fitting = names.filter(
    (name) =>
      name !== sent && name.length <= LONGEST_NAME && fits(key, normalized(name)) && !dropsWord(sent, name),
  );
  return fitting.sort((a, b) => edits(a) - edits(b))[0];
}

/** A typo, or up to two edits in at most a third of the letters, as from `status` to `state`. */
export function isClose(key: string, name: string): boolean {
  return isTypo(key, name) || distance(key, name) <= Math.min(2, Math.max(key.length, name.length) / 3);
}

/** Also a short and a long form: `q` and `query`, `repo` and `repository`, `number` and `issue_number`. */
export function isAlike(key: string, name: string): boolean {
  const [short, long] = key.length < name.length ? [key, name] : [name, key];
  if (PAGE_SIZE.test(long) && (short === 'page' || PAGE_SIZE.test(short))) return short !== 'page';
  const isStart = (short.length === 1 || short.length >= 3) && long.startsWith(short);
  return isClose(key, name) || isStart || ((short.length >= 4 || short === 'id') && long.endsWith(short));
}

/** As `cache` does for `no_cache`, and `repo` for `repository_id`. */
function dropsWord(sent: string, name: string): boolean {
  const [words, kept] = [wordsOf(sent), wordsOf(name)];
  const isRespelled = normalized(sent).length - normalized(name).length < 2;
  if (words.length <= kept.length || isRespelled || PAGE_SIZE.test(normalized(name))) return false;
  const isKept = (word: string) =>
    normalized(name).includes(word) || kept.some((one) => word.startsWith(one));
  return !words.every((word) => FILLER.has(word) || isKept(word));
}
