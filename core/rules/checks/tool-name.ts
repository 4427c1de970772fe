import type { Profile } from '../profile.js';
import type { Rule, SubjectProblem } from '../rule.js';
import { quote } from '../text/quote.js';
import type { Subject } from '../types.js';

const VALID = /^[A-Za-z0-9_-]{1,64}$/;

export const toolName: Rule = {
  id: 'tool-name',
  *check({ tools }, { profiles, settings }) {
    for (const tool of tools) {
      if (VALID.test(tool.name)) continue;
      yield {
        on: tool,
        message: `The name ${quote(tool.name)} is not 1 to 64 ASCII letters, digits, "_" or "-". Some clients drop every tool over one such name.`,
        fix: `Rename the tool, for example to "${validNameLike(tool.name)}".`,
      };
    }
    if (settings.areNamesUnique) return;
    yield* duplicates(profiles, 'name', ({ name, subject }) => subject.kind !== 'instructions' && name);
    yield* duplicates(profiles, 'URI', ({ subject }) => subject.kind === 'resource' && subject.uri);
  },
};

function validNameLike(name: string): string {
  const words = name.match(/[\w-]+/g) ?? ['my_tool'];
  return words.join('_').slice(0, 64);
}

function* duplicates(
  profiles: readonly Profile[],
  what: 'name' | 'URI',
  keyOf: (profile: Profile) => unknown,
): Iterable<SubjectProblem> {
  const owners = new Map<string, Profile>();
  for (const profile of profiles) {
    const key = keyOf(profile);
    if (typeof key !== 'string' || !key) continue;
    const { kind } = profile.subject;
    const owner = owners.get(`${kind} ${key}`);
    if (!owner) {
      owners.set(`${kind} ${key}`, profile);
      continue;
    }
    yield { on: profile, ...describeClash(what, key, profile.subject, owner.subject) };
  }
}

/** The words for a name or URI that `later` wants and `earlier` has. */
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
