// Splits a tool's name into words, and finds its verb as the FlowForge standard does.
import { setOf } from './phrases.js';

const DESTRUCTIVE_VERBS = setOf('delete archive reject cancel');

const VERBS = new Set([
  ...DESTRUCTIVE_VERBS,
  ...setOf('list get create update set add remove read write search find fetch send export import restore'),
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

/** The verb as the FlowForge standard reads it. */
export function verbOf(name: string): string | undefined {
  return wordsOfName(name).slice(0, 3).find(isVerb);
}

export function isVerb(word: string): boolean {
  return VERBS.has(word);
}

/** Whether the FlowForge standard counts this verb as destructive. */
export function isDestructive(verb: string | undefined): boolean {
  return verb !== undefined && DESTRUCTIVE_VERBS.has(verb);
}

/** Every run of text that could be a whole tool name. */
export function namesIn(text: string): Iterable<RegExpExecArray> {
  return text.matchAll(NAME);
}
