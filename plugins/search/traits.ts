// What a tool's listing says of it: its effect, its name's terms, and whether it is deprecated.
import type { CatalogTool, Listing } from 'flowforge-mcp';
import { CALLER, imperativeOf, termsOf, wordsOf } from './terms.js';
import { CHANGE_VERBS, ENDING_VERBS, LEADING_REMOVE_VERBS, READ_VERBS, REMOVE_VERBS } from './vocabulary.js';

export type Effect = 'read' | 'change' | 'remove' | 'unknown';

export interface Traits {
  readonly effect: Effect;
  /** Its description's first word, as a command would have it: `unstar` for "Unstars a repository". */
  readonly verb: string | undefined;
  /** Without its plugin's name in front. */
  readonly nameTerms: readonly string[];
  /** How many parameters may be left out. The fields of an object, such as an API's `body`, count too. */
  readonly optionCount: number;
  /** Whether it acts on the caller's own account. */
  readonly isAboutCaller: boolean;
  readonly isDeprecated: boolean;
}

const LONGEST_SENTENCE = 200;
/** The OpenAPI plugin ends a description with the method and the path. */
const HTTP_DELETE = /(?:^|\n)DELETE \/.*$/;
/** Said of the tool itself, unlike "Lists deprecated packages" or "`sort` (deprecated)". */
const DEPRECATED =
  /(?:^\W{0,4}|\. )deprecated(?:[.:!,\])*]| in favou?r| -|$)|\bthis (?:tool|endpoint|operation|method) (?:is|has been) deprecated/im;
const THE_CALLER =
  /\b(?:(?:authenticated|current|signed in|logged in) (?:user|account)|user current|(?:authenticated|current|me)$|whoami|myself|my)\b/g;

const known = new WeakMap<CatalogTool, Traits>();

export function traitsOf(tool: CatalogTool): Traits {
  let traits = known.get(tool);
  if (!traits) {
    traits = readTraits(tool);
    known.set(tool, traits);
  }
  return traits;
}

function readTraits({ listing, plugin }: CatalogTool): Traits {
  const { description = '' } = listing;
  const name = withoutPrefix(wordsOf(listing.name), wordsOf(plugin));
  const [sentence = ''] = description
    .slice(0, LONGEST_SENTENCE)
    .trimStart()
    .split(/\n|\.\s/);
  const [first = '', ...rest] = wordsOf(sentence);
  // "Branch removal" starts with no verb.
  const verb = rest.some(isRemoval) ? undefined : imperativeOf(first) || undefined;
  const ownName = name.join(' ').replace(THE_CALLER, '');
  const isCallerNamed = ownName !== name.join(' ');
  return {
    effect: effectOf(listing, verb ? [...name, verb] : name),
    verb,
    nameTerms: [...new Set(termsOf(ownName)), ...(isCallerNamed ? [CALLER] : [])],
    optionCount: optionCountOf(listing.inputSchema),
    isAboutCaller: isCallerNamed || rest.join(' ').search(THE_CALLER) >= 0,
    isDeprecated:
      name.at(-1) === 'deprecated' || /\(deprecated\)/i.test(sentence) || DEPRECATED.test(description),
  };
}

function withoutPrefix(words: string[], prefix: readonly string[]): string[] {
  const isPrefixed = prefix.length < words.length && prefix.every((word, index) => words[index] === word);
  return isPrefixed ? words.slice(prefix.length) : words;
}

function optionCountOf(schema: unknown): number {
  const parametersOf = (object: unknown) => Object.values(Object(Object(object).properties));
  const parameters = parametersOf(schema);
  const { required } = Object(schema);
  const count = parameters.length + parameters.flatMap(parametersOf).length;
  return Math.max(count - (Array.isArray(required) ? required.length : 0), 0);
}

/** The hints cannot tell an update from a deletion, and many tools have none, so the verbs count too. */
function effectOf({ annotations, description = '' }: Listing, words: readonly string[]): Effect {
  const { readOnlyHint, destructiveHint }: Record<string, unknown> = Object(annotations);
  if (readOnlyHint === true) return 'read';
  const effects = words.map(effectOfVerb).filter((effect) => effect !== 'unknown');
  const isWrite = readOnlyHint === false || destructiveHint === true;
  if (!isWrite && effects[0] === 'read') return 'read';
  if (effects.includes('remove') || HTTP_DELETE.test(description)) return 'remove';
  if (effects.includes('change') || destructiveHint === true) return 'change';
  // A search that is sent as a POST is not marked read-only.
  return isWrite && effects[0] !== 'read' ? 'change' : 'unknown';
}

function effectOfVerb(word: string): Effect {
  if (isRemoval(word)) return 'remove';
  if (CHANGE_VERBS.has(word) || ENDING_VERBS.has(word)) return 'change';
  return READ_VERBS.has(word) ? 'read' : 'unknown';
}

function isRemoval(word: string): boolean {
  return REMOVE_VERBS.has(word) || LEADING_REMOVE_VERBS.has(word);
}
