import { clip } from '../../model/json.js';
import type { Catalog } from '../catalog.js';
import { Profile } from '../profile.js';
import type { Rule, SubjectProblem } from '../rule.js';
import { declaredBy, siblingsByName } from '../siblings.js';
import { namesIn } from '../text/names.js';
import { splitAtPhrase } from '../text/phrases.js';
import { quote } from '../text/quote.js';

export const siblingReference: Rule = {
  id: 'sibling-reference',
  *check({ tools }, catalog) {
    yield* silentSiblings(tools, catalog);
    yield* missingFromTools(tools, catalog);
    yield* missingFromConfig(catalog);
  },
};

function* silentSiblings(tools: readonly Profile[], catalog: Catalog): Iterable<SubjectProblem> {
  const siblings = siblingsByName(catalog);
  for (const tool of tools) {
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

function* missingFromTools(tools: readonly Profile[], catalog: Catalog): Iterable<SubjectProblem> {
  for (const tool of tools) {
    for (const sibling of declaredBy(tool)) {
      if (!catalog.lacks(sibling)) continue;
      yield {
        on: tool,
        message: `Its declared sibling ${quote(sibling)} does not exist.`,
        fix: `Correct or remove ${quote(sibling)} in the tool's "siblings", or load the plugin that has it.`,
      };
    }
  }
}

function* missingFromConfig(catalog: Catalog): Iterable<SubjectProblem> {
  const { toolsByName, settings } = catalog;
  for (const [a, b] of settings.siblings ?? []) {
    const existing = toolsByName.get(a) ?? toolsByName.get(b);
    // The pair was looked at when that tool was judged.
    if (!existing && (catalog.serves(a) || catalog.serves(b))) continue;
    for (const name of new Set([a, b])) {
      if (!catalog.lacks(name)) continue;
      yield {
        on: existing ?? new Profile({ kind: 'tool', name }, settings),
        message: `The config pairs ${quote(a)} with ${quote(b)}, but ${quote(name)} does not exist.`,
        fix: `Correct or remove this pair in the config's "siblings", or load the plugin that has ${quote(name)}.`,
      };
    }
  }
}
