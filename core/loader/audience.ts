// Turns a source's audience, which knows its definitions, into one that knows the entries that were made of them.
import type { Audience, Selection } from '../model/audience.js';
import type { Entry, Kind, Listing } from '../model/entry.js';

/** `members` has what each published entry was made of, by `Entry.original`. Declared entries are for everyone. */
export function audienceOfEntries<Member extends object>(
  audience: Audience<object>,
  members: ReadonlyMap<Listing, Member>,
  /** Makes an entry and adds it to `members`, or throws. */
  add: (kind: Kind, member: Member) => Entry,
): Audience<Entry> {
  const selections = new WeakMap<Selection<object>, Selection<Entry>>();
  return {
    unread: audience.unread,
    prepare: audience.prepare?.bind(audience),
    versionsOf({ kind, original }) {
      const member = members.get(original);
      return ((member && audience.versionsOf?.(member)) ?? []).flatMap((version) => {
        try {
          return add(kind, version as Member);
        } catch {
          return [];
        }
      });
    },
    select(caller) {
      const given = audience.select(caller);
      const has = ({ original }: Entry) => {
        const member = members.get(original);
        return !member || given.entries.has(member);
      };
      const selection = selections.get(given) ?? { entries: { has }, hasInstructions: given.hasInstructions };
      selections.set(given, selection);
      return selection;
    },
  };
}
