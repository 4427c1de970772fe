import { type Place, placeWithin } from '../../schema/walk.js';
import type { Rule } from '../rule.js';
import { invisibleCharacters } from '../text/invisible.js';
import { clip } from '../text/quote.js';
import type { Subject } from '../types.js';

const FIELDS = ['name', 'title', 'description', 'uri', 'inputSchema', 'outputSchema', 'annotations'] as const;
const MOST_SHOWN = 5;

/** A value that a client gets, and the way to it. */
interface Sent {
  readonly value: unknown;
  readonly path: string;
  readonly at?: Place;
  /** Its keys are the names of parameters. */
  readonly isProperties?: boolean;
}

export const hiddenText: Rule = {
  id: 'hidden-text',
  *check({ profiles }) {
    for (const profile of profiles) {
      for (const { value, path, at } of everythingSent(profile.subject)) {
        const found = typeof value === 'string' ? invisibleCharacters(value) : [];
        if (found.length === 0) continue;
        const more = found.length > MOST_SHOWN ? ` and ${found.length - MOST_SHOWN} more` : '';
        const characters = found.slice(0, MOST_SHOWN).join(', ') + more;
        const where = profile.subject.kind === 'instructions' ? 'the instructions' : `"${path}"`;
        yield {
          on: profile,
          at,
          message: `A model reads characters in ${where} that a reviewer cannot see: ${characters}.`,
          fix: `Remove ${characters} from ${where}, or type that text afresh.`,
        };
      }
    }
  },
};

/** Keys as well as values, under any keyword: a model is shown the schema as it is. */
function everythingSent(subject: Subject): Sent[] {
  const sent: Sent[] = FIELDS.map((field) => ({ value: subject[field], path: field }));
  const opened = new Set<object>();
  for (const parent of sent) {
    if (typeof parent.value !== 'object' || parent.value === null || opened.has(parent.value)) continue;
    opened.add(parent.value);
    for (const [key, value] of Object.entries(parent.value)) {
      const path = clip(`${parent.path}.${key}`);
      const at = parent.isProperties ? placeWithin(parent.at, key) : parent.at;
      const isProperties = key === 'properties' && !parent.isProperties && isInput(path);
      sent.push({ value: key, path, at }, { value, path, at, isProperties });
    }
  }
  return sent;
}

/** The fields of a shared definition belong to no one parameter. */
function isInput(path: string): boolean {
  return /^inputSchema\.(?!\$defs|definitions)/.test(path);
}
