// Checks a plugin's description and tags, which are in no listing, before a model is shown them.
import type { Entry } from '../model/entry.js';
import { frozenCopy } from '../model/frozen.js';
import type { About } from '../model/snapshot.js';
import type { Registration } from './registration.js';

const MAX_DESCRIPTION = 1000;
const MAX_TAGS = 1000;
const PLAIN_TAG = /^[\p{L}\p{N}][\p{L}\p{M}\p{N} &./:_-]{0,39}$/u;

/**
 * `instructions` are those that are served. The lock file has no description and no tags, so a locked plugin
 * shows neither, except for the tags that its tools' own names or descriptions spell out.
 */
export function aboutOf(
  registration: Registration,
  entries: readonly Entry[],
  instructions: string | undefined,
  isLocked: boolean,
): () => About {
  const { instance, plugin } = registration;
  const given = instance.published.description ?? plugin.definition?.description;
  const mask = (text: string) => instance.secrets.unlogged.mask(text);

  function check(): About {
    const own = given && !isLocked ? mask(given).slice(0, MAX_DESCRIPTION) : undefined;
    const used = entries.flatMap((entry) =>
      (entry.tags ?? []).filter((tag) => PLAIN_TAG.test(tag) && (!isLocked || spellsOut(entry, tag))),
    );
    const tags = [...new Set(used)].slice(0, MAX_TAGS).filter((tag) => mask(tag) === tag);
    return frozenCopy({
      description:
        own && registration.passesRules('description', own) ? own : instructions && mask(instructions),
      tags: registration.passesRules('tags', tags.join('\n').replace(/[-_]/g, ' ')) ? tags : [],
    });
  }

  let about: About | undefined;
  return () => {
    about ??= check();
    return about;
  };
}

function spellsOut({ listing: { name, description = '' } }: Entry, tag: string): boolean {
  const plain = (text: string) => text.toLowerCase().replace(/[-_]/g, ' ');
  return plain(`${name}\n${description}`).includes(plain(tag));
}
