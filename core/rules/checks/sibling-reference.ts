// Reports a tool that does not name its siblings, and a declared sibling that does not exist.
import { clip } from '../../model/json.js';
import type { RuleContext } from '../context.js';
import { ParsedSubject } from '../parsed-subject.js';
import type { Rule, SubjectProblem } from '../rule.js';
import { declaredBy, siblingsByName } from '../siblings.js';
import { namesIn } from '../text/names.js';
import { splitAtPhrase } from '../text/phrases.js';
import { quote } from '../text/quote.js';

export const siblingReference: Rule = {
  id: 'sibling-reference',
  *check({ tools }, context) {
    yield* unmentionedSiblings(tools, context);
    yield* missingFromTools(tools, context);
    yield* missingFromConfig(context);
  },
};

function* unmentionedSiblings(
  tools: readonly ParsedSubject[],
  context: RuleContext,
): Iterable<SubjectProblem> {
  const siblings = siblingsByName(context);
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

function* missingFromTools(tools: readonly ParsedSubject[], context: RuleContext): Iterable<SubjectProblem> {
  for (const tool of tools) {
    for (const sibling of declaredBy(tool)) {
      if (!context.lacks(sibling)) continue;
      yield {
        on: tool,
        message: `Its declared sibling ${quote(sibling)} does not exist.`,
        fix: `Correct or remove ${quote(sibling)} in the tool's "siblings", or load the plugin that has it.`,
      };
    }
  }
}

function* missingFromConfig(context: RuleContext): Iterable<SubjectProblem> {
  const { toolsByName, settings } = context;
  for (const [a, b] of settings.siblings ?? []) {
    const existing = toolsByName.get(a) ?? toolsByName.get(b);
    // The pair was looked at when that tool was judged.
    if (!existing && (context.serves(a) || context.serves(b))) continue;
    for (const name of new Set([a, b])) {
      if (!context.lacks(name)) continue;
      yield {
        on: existing ?? new ParsedSubject({ kind: 'tool', name }, settings),
        message: `The config pairs ${quote(a)} with ${quote(b)}, but ${quote(name)} does not exist.`,
        fix: `Correct or remove this pair in the config's "siblings", or load the plugin that has ${quote(name)}.`,
      };
    }
  }
}
