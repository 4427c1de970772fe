// Classifies verbs, and finds the one that says what a tool does in its name or description.
import { wordsOfName } from './names.js';
import { setOf } from './phrases.js';

export const READING: ReadonlySet<string> =
  setOf(`get list read search find fetch query describe show view check
  count lookup look retrieve return preview inspect validate verify estimate explain analyze analyse browse
  download export simulate plan watch monitor suggest recommend calculate compute compare wait audit detect scan
  identify report quote tell determine display summarize is has can should`);

/** Verbs that always destroy their object. */
export const ERASING: ReadonlySet<string> = setOf(`delete del rm rmdir purge destroy erase wipe expunge shred
  obliterate annihilate eradicate nuke terminate uninstall deprovision decommission teardown flushall flushdb`);

/** These destroy too, but have harmless senses as well: `truncate_text`, `drop_shipping_rates`. */
const MAYBE_ERASING: ReadonlySet<string> =
  setOf(`remove drop truncate kill revoke unlink prune flush clear reset
  overwrite discard evict deregister unregister trash cancel archive reject abort void dispose dismantle demolish
  scrap empty eliminate`);

const CHANGING = setOf(`create update set add write send import restore edit undo recover undelete unarchive
  enable disable configure prevent generate drag`);

/** These also name things, so one of them may be a server's prefix or the object of a later verb. */
const NOUNS = setOf(`list archive trash search export import set update query view check count lookup preview
  estimate download plan watch monitor audit scan report display return drop`);

/** These never describe a noun, as "delete" does in `list_delete_markers`. */
const ONLY_VERBS = setOf('add get create remove find');

const KINDS_OF_LIST = setOf(`mailing mail email contact distribution todo task price wish shopping reading
  waiting block allow deny access watch check play`);

/** A name that ends in one of these may only report on an action, as `delete_status` does. */
export const ABOUT_AN_ACTION: ReadonlySet<string> = setOf(`status state history log logs policy policies
  protection preview plan info details stats report impact estimate reason reasons candidates queue settings
  progress check count codes dryrun help fee fees feed docs documentation eligibility`);

export const JOINERS: ReadonlySet<string> = setOf('and or then');

/**
 * Captures a description's first verb. It skips a tag such as "[Beta]", adverbs, and lead-ins such as "Use this to".
 */
const OPENING =
  /^(?:[[(][^\])]{0,40}[\])])?\W{0,8}(?:(?:this (?:tool|function|endpoint|action)|this|it|(?:use (?:this|it)(?: tool)?|use|(?:can be )?used|(?:an? )?tool|allows (?:you|the user)) to|lets you|will|force|hard|bulk|batch|[a-z]{2,20}ly)[ -]){0,4}([a-z]{2,20})(?![\w,-]| rid\b)/i;

export function destroys(verb: string | undefined): boolean {
  return verb !== undefined && (ERASING.has(verb) || MAYBE_ERASING.has(verb));
}

export function isKnownVerb(word: string): boolean {
  return READING.has(word) || CHANGING.has(word) || destroys(word);
}

/** The plain form of the verb that a description starts with: "Permanently deletes …" gives `delete`. */
export function openingVerb(description: string): string | undefined {
  const word = OPENING.exec(description)?.[1]?.toLowerCase() ?? '';
  return [word, word.replace(/s$/, ''), word.replace(/es$/, ''), word.replace(/ies$/, 'y')].find(isKnownVerb);
}

/** The words of any server's tool name, which may hold dots, slashes and digits. */
export function wordsOfToolName(name: string): string[] {
  const plain = name.slice(0, 200).replace(/[^A-Za-z]+|(?<=[A-Z])(?=[A-Z][a-z])/g, '_');
  return wordsOfName(
    plain
      .replace(/tear_?down/i, 'teardown')
      .replace(/(batch|bulk|force|hard)(?=delete)|(delete|remove)(?=all)/, '$&_'),
  );
}

/** The word of a name that says what the tool does, wherever it stands. The description settles a doubt. */
export function actionOf(words: readonly string[], opening: string | undefined): string | undefined {
  const joined = words.find((word, i) => destroys(word) && JOINERS.has(words[i - 1] ?? ''));
  if (joined && !words.includes('drag')) return joined;
  const isInDoubt = NOUNS.has(words.find(isKnownVerb) ?? '');
  if (isInDoubt && opening && opening !== 'return' && words.includes(opening)) return opening;
  return words.find((word, i) => isKnownVerb(word) && !isNoun(words, i));
}

/** Whether a verb is used as a noun, as `list` is in `mailing_list_add_member` and is not in `list_export_jobs`. */
function isNoun(words: readonly string[], index: number): boolean {
  const [word = '', ...rest] = words.slice(index);
  const verb = rest.find(isKnownVerb);
  if (!verb || !NOUNS.has(word)) return false;
  if (ONLY_VERBS.has(verb) || (word === 'list' && KINDS_OF_LIST.has(words[index - 1] ?? ''))) return true;
  if (verb === 'archive' || verb === 'trash') return false;
  const last = rest.at(-1) ?? '';
  if (verb === last) return !NOUNS.has(verb) || (verb === 'list' && word !== 'archive');
  if (verb !== rest[0] || (ABOUT_AN_ACTION.has(last) && !READING.has(verb))) return false;
  return word !== 'list' || !(last.endsWith('s') || ABOUT_AN_ACTION.has(last));
}
