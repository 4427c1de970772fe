const DESTRUCTIVE_VERBS = new Set(['delete', 'archive', 'reject', 'cancel']);

const VERBS = new Set([
  ...DESTRUCTIVE_VERBS,
  ...'list get create update set add remove read write search find fetch send export import restore'.split(
    ' ',
  ),
]);

/** What a client accepts in a name, less the hyphens that are punctuation. */
const NAME = /\w+(?:-\w+){0,63}/g;

/** `listUsers` and `list_users` both give `['list', 'users']`. */
export function wordsOfName(name: string): string[] {
  return name
    .split(/[_-]|(?<=[a-z])(?=[A-Z])/)
    .filter(Boolean)
    .map((word) => word.toLowerCase());
}

export function verbOf(name: string): string | undefined {
  return wordsOfName(name).slice(0, 3).find(isVerb);
}

export function isVerb(word: string): boolean {
  return VERBS.has(word);
}

export function isDestructive(verb: string | undefined): boolean {
  return verb !== undefined && DESTRUCTIVE_VERBS.has(verb);
}

/** Every run of text that could be a whole tool name. */
export function namesIn(text: string): Iterable<RegExpExecArray> {
  return text.matchAll(NAME);
}
