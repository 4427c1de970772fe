import type { Entry } from '../listing.js';
import type { Problem, Rule } from '../rule.js';
import { quote } from '../text/quote.js';

const VALID = /^[A-Za-z0-9_-]{1,64}$/;

export const toolName = {
  id: 'tool-name',
  severity: 'error',
  *check({ entries, tools }) {
    for (const tool of tools) {
      if (VALID.test(tool.name)) continue;
      yield {
        on: tool,
        message: `The name ${quote(tool.name)} is not 1 to 64 ASCII letters, digits, "_" or "-". Some clients drop every tool over one such name.`,
        fix: `Rename the tool, for example to "${validNameLike(tool.name)}".`,
      };
    }
    yield* duplicates(entries, 'name', ({ name, subject }) => subject.kind !== 'instructions' && name);
    yield* duplicates(entries, 'URI', ({ subject }) => subject.kind === 'resource' && subject.uri);
  },
} as const satisfies Rule;

function validNameLike(name: string): string {
  const words = name.match(/[\w-]+/g) ?? ['my_tool'];
  return words.join('_').slice(0, 64);
}

function* duplicates(
  entries: readonly Entry[],
  what: string,
  keyOf: (entry: Entry) => unknown,
): Iterable<Problem> {
  const owners = new Map<string, Entry>();
  for (const entry of entries) {
    const key = keyOf(entry);
    if (typeof key !== 'string' || !key) continue;
    const { kind } = entry.subject;
    const owner = owners.get(`${kind} ${key}`);
    if (!owner) {
      owners.set(`${kind} ${key}`, entry);
      continue;
    }
    yield {
      on: entry,
      message: `The ${what} ${quote(key)}${ofPlugin(entry)} is already taken by an earlier ${kind}${ofPlugin(owner)}.`,
      fix: `Give one of the two ${kind}s another ${what}, or remove one.`,
    };
  }
}

function ofPlugin({ subject }: Entry): string {
  return subject.plugin === undefined ? '' : ` in plugin ${quote(subject.plugin)}`;
}
