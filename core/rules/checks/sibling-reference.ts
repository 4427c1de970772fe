import { type Listing, toEntry } from '../listing.js';
import type { Problem, Rule } from '../rule.js';
import { declaredBy, siblingsByName } from '../siblings.js';
import { namesIn } from '../text/names.js';
import { splitAtPhrase } from '../text/phrases.js';
import { clip, quote } from '../text/quote.js';

export const siblingReference = {
  id: 'sibling-reference',
  severity: 'error',
  *check(listing) {
    yield* silentSiblings(listing);
    yield* missingFromTools(listing);
    yield* missingFromConfig(listing);
  },
} as const satisfies Rule;

function* silentSiblings(listing: Listing): Iterable<Problem> {
  const siblings = siblingsByName(listing);
  for (const tool of listing.tools) {
    const expected = siblings.get(tool.name);
    if (!expected) continue;
    const named = new Set(Array.from(namesIn(tool.description), ([name]) => name));
    for (const sibling of expected) {
      if (named.has(sibling) || hasOddName(tool.description, sibling)) continue;
      yield {
        on: tool,
        message: `The description does not name its sibling ${quote(sibling)}.`,
        fix: `Add a sentence that says when to choose the other, starting "Use ${clip(sibling)} when".`,
      };
    }
  }
}

/** `namesIn` would split a name such as `shop.get` or `shop--get`. */
function hasOddName(description: string, name: string): boolean {
  return /[^\w-]|--|^-|-$/.test(name) && splitAtPhrase(description, name).length > 1;
}

function* missingFromTools({ tools, toolsByName }: Listing): Iterable<Problem> {
  for (const tool of tools) {
    for (const sibling of declaredBy(tool)) {
      if (toolsByName.has(sibling)) continue;
      yield {
        on: tool,
        message: `Its declared sibling ${quote(sibling)} does not exist.`,
        fix: `Correct or remove ${quote(sibling)} in the tool's "siblings", or load the plugin that has it.`,
      };
    }
  }
}

function* missingFromConfig({ entries, toolsByName, configuredSiblings }: Listing): Iterable<Problem> {
  for (const [a, b] of configuredSiblings) {
    const existing = toolsByName.get(a) ?? toolsByName.get(b);
    for (const name of new Set([a, b])) {
      if (toolsByName.has(name)) continue;
      yield {
        on: existing ?? toEntry({ kind: 'tool', name }, entries.length),
        message: `The config pairs ${quote(a)} with ${quote(b)}, but ${quote(name)} does not exist.`,
        fix: `Correct or remove this pair in the config's "siblings", or load the plugin that has ${quote(name)}.`,
      };
    }
  }
}
