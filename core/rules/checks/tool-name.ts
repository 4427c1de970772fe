// Reports tool names that clients refuse, and names or URIs that are used twice.
import type { ParsedSubject } from '../parsed-subject.js';
import type { Rule, SubjectProblem } from '../rule.js';
import { quote } from '../text/quote.js';
import type { Subject } from '../types.js';

const VALID = /^[A-Za-z0-9_-]{1,64}$/;

export const toolName: Rule = {
  id: 'tool-name',
  ignoresOthers: true,
  *check({ tools }, { subjects, settings }) {
    for (const tool of tools) {
      if (VALID.test(tool.name)) continue;
      yield {
        on: tool,
        message: `The name ${quote(tool.name)} is not 1 to 64 ASCII letters, digits, "_" or "-". Some clients drop every tool over one such name.`,
        fix: `Rename the tool, for example to "${validNameLike(tool.name)}".`,
      };
    }
    if (settings.areNamesUnique) return;
    yield* duplicates(subjects, 'name', ({ name, subject }) => subject.kind !== 'instructions' && name);
    yield* duplicates(subjects, 'URI', ({ subject }) => subject.kind === 'resource' && subject.uri);
  },
};

function validNameLike(name: string): string {
  const words = name.match(/[\w-]+/g) ?? ['my_tool'];
  return words.join('_').slice(0, 64);
}

function* duplicates(
  subjects: readonly ParsedSubject[],
  what: 'name' | 'URI',
  keyOf: (parsed: ParsedSubject) => unknown,
): Iterable<SubjectProblem> {
  const owners = new Map<string, ParsedSubject>();
  for (const parsed of subjects) {
    const key = keyOf(parsed);
    if (typeof key !== 'string' || !key) continue;
    const { kind } = parsed.subject;
    const owner = owners.get(`${kind} ${key}`);
    if (!owner) {
      owners.set(`${kind} ${key}`, parsed);
      continue;
    }
    yield { on: parsed, ...describeClash(what, key, parsed.subject, owner.subject) };
  }
}

/** The message and fix for a name or URI that `earlier` already uses. */
export function describeClash(
  what: 'name' | 'URI',
  key: string,
  later: Pick<Subject, 'kind' | 'plugin'>,
  earlier: Pick<Subject, 'plugin'>,
): { message: string; fix: string } {
  return {
    message: `The ${what} ${quote(key)}${ofPlugin(later)} is already taken by an earlier ${later.kind}${ofPlugin(earlier)}.`,
    fix: `Give one of the two ${later.kind}s another ${what}, or remove one.`,
  };
}

function ofPlugin({ plugin }: Pick<Subject, 'plugin'>): string {
  return plugin === undefined ? '' : ` in plugin ${quote(plugin)}`;
}
