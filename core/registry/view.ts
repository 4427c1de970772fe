import { pagesOf } from '../loader/app.js';
import type { Selection } from '../model/audience.js';
import type { Entry } from '../model/entry.js';
import type { ServedPlugin } from '../model/snapshot.js';
import { withPagesGuarded } from './app-pages.js';

/**
 * A narrower selection of what is served, such as the entries that one set of scopes opens. `snapshot.view(view)`
 * applies it. Keep a view for as long as its selection holds: it then filters a plugin again only when that one changes.
 */
export class View {
  /** Whether `includes` takes every entry, so that the view need not see one to judge it. */
  readonly isWhole: boolean = false;
  private readonly narrowed = new WeakMap<ServedPlugin, ServedPlugin>();

  constructor(
    /** Whether the view has this entry. It is asked about an App's page too, and must always give the same answer. */
    readonly includes: (entry: Entry) => boolean,
    /** Replaces the config's own `instructions`. Those of the plugins in the view still follow. */
    readonly instructions?: string,
  ) {}

  /** What is left of a plugin in this view. */
  narrow(servedPlugin: ServedPlugin): ServedPlugin {
    const narrowed = this.narrowed.get(servedPlugin) ?? this.filter(servedPlugin);
    this.narrowed.set(servedPlugin, narrowed);
    return narrowed;
  }

  protected filter(servedPlugin: ServedPlugin, includes = this.includes): ServedPlugin {
    const included = servedPlugin.entries
      .filter(includes)
      .map((entry) =>
        entry.page && !pagesOf([entry]).every(includes) ? { ...entry, page: undefined } : entry,
      );
    if (
      included.length === servedPlugin.entries.length &&
      included.every((entry, i) => entry === servedPlugin.entries[i])
    )
      return servedPlugin;
    const entries = withPagesGuarded(included, servedPlugin.entries, false);
    const kept = new Set(entries.map(({ original }) => original));
    // A hidden resource counts as withheld, so that no broader template or link is read in its place.
    const hidden = servedPlugin.entries.filter(
      ({ kind, original }) => kind === 'resource' && !kept.has(original),
    );
    return {
      ...servedPlugin,
      entries,
      withheldResources: [...servedPlugin.withheldResources, ...hidden],
      instructions:
        hasEntries(servedPlugin) && !hasEntries({ entries }) ? undefined : servedPlugin.instructions,
    };
  }
}

/**
 * A plugin as if it had published only what one caller has. Unlike in a view, the rest leaves no trace. A stand-in
 * stays callable, since its own call may be what replaces it.
 */
export function selected(servedPlugin: ServedPlugin, selection: Selection<Entry>): ServedPlugin {
  const has = (entry: Entry) => selection.entries.has(entry);
  return {
    ...servedPlugin,
    audience: undefined,
    entries: servedPlugin.entries.flatMap((entry) =>
      has(entry) ? entry : entry.standsIn ? { ...entry, unlisted: true } : [],
    ),
    withheldResources: servedPlugin.withheldResources.filter(has),
    instructions: selection.hasInstructions ? servedPlugin.instructions : undefined,
  };
}

/** An entry that only reads links does not count, as it gives nothing until another entry has given a link. */
export function hasEntries({ entries }: Pick<ServedPlugin, 'entries'>): boolean {
  return entries.some(({ readsLinks }) => !readsLinks);
}

/** How the names of the tools begin that a stand-in stands for. It is empty if its plugin has no prefix. */
export function standInPrefix({ listing: { name }, original }: Entry): string {
  return name.endsWith(original.name) ? name.slice(0, -original.name.length) : '';
}
