import { pagesOf } from '../loader/app.js';
import type { Entry } from '../model/entry.js';
import type { Share } from '../model/snapshot.js';
import { withPagesGuarded } from './app-pages.js';

/**
 * A narrower selection of what is served, such as the entries that one set of scopes opens. `snapshot.view(view)`
 * applies it. Keep a view for as long as its selection holds: it then filters a plugin again only when that one changes.
 */
export class View {
  private readonly narrowed = new WeakMap<Share, Share>();

  constructor(
    /** Whether the view has this entry. It is asked about an App's page too, and must always give the same answer. */
    readonly includes: (entry: Entry) => boolean,
    /** Replaces the config's own `instructions`. Those of the plugins in the view still follow. */
    readonly instructions?: string,
  ) {}

  /** What is left of a plugin's share in this view. */
  narrow(share: Share): Share {
    const narrowed = this.narrowed.get(share) ?? this.filter(share);
    this.narrowed.set(share, narrowed);
    return narrowed;
  }

  private filter(share: Share): Share {
    const included = share.entries
      .filter(this.includes)
      .map((entry) =>
        entry.page && !pagesOf([entry]).every(this.includes) ? { ...entry, page: undefined } : entry,
      );
    if (included.length === share.entries.length && included.every((entry, i) => entry === share.entries[i]))
      return share;
    const entries = withPagesGuarded(included, share.entries, false);
    const kept = new Set(entries.map(({ original }) => original));
    // A hidden resource counts as withheld, so that no broader template or link is read in its place.
    const hidden = share.entries.filter(({ kind, original }) => kind === 'resource' && !kept.has(original));
    return {
      ...share,
      entries,
      withheldResources: [...share.withheldResources, ...hidden],
      instructions: hasEntries(share) && !hasEntries({ entries }) ? undefined : share.instructions,
    };
  }
}

/** An entry that only reads links does not count, as it gives nothing until another entry has given a link. */
export function hasEntries({ entries }: Pick<Share, 'entries'>): boolean {
  return entries.some(({ readsLinks }) => !readsLinks);
}
