// Finds which of the operator's `overrides` apply to each tool, prompt and resource.
import { type Names, type Naming, namesOf, patternMatcher } from '../config/names.js';
import type { Override } from '../config/plugin-entry.js';
import { isGlob } from '../config/tool-filter.js';
import { type Entry, keyOf } from '../model/entry.js';
import { normalizeUri } from '../schema/uri.js';

/** One of an entry's `overrides` that applies to an item. */
export interface Match {
  readonly key: string;
  readonly override: Override;
  /** `guard`: the key fits another item better, but could mean this one, so only its `scopes` and `fixed` apply here. */
  readonly by: 'name' | 'glob' | 'guard';
}

export interface Matched {
  readonly names: Names;
  readonly matches: readonly Match[];
}

/** Matches the keys of a config entry's `overrides` with its plugin's items. */
export class OverrideMatcher {
  private readonly byKey: ReadonlyMap<string, Override>;
  /** The keys that may be URIs, each with its normal form. */
  private readonly uris: readonly { key: string; normal: string }[];
  private readonly globs: readonly { match: Match; fits: (names: Names) => boolean }[];

  constructor(
    overrides: Readonly<Record<string, Override>>,
    private readonly naming: Naming,
  ) {
    this.byKey = new Map(Object.entries(overrides));
    this.uris = [...this.byKey.keys()]
      .filter((key) => key.includes(':'))
      .map((key) => ({ key, normal: normalizeUri(key) }));
    this.globs = [...this.byKey]
      .filter(([key]) => isGlob(key))
      .map(([key, override]) => ({ match: { key, override, by: 'glob' }, fits: patternMatcher(key) }));
  }

  /** The matches by exact name, which may rename an item and so come before the globs. */
  byName(entries: readonly Entry[]): Map<Entry, Matched> {
    const named = entries.map((entry) => {
      const uri = entry.kind === 'resource' ? keyOf(entry) : undefined;
      const names = [
        ...new Set([...namesOf(this.naming, entry.listing.name, uri), ...this.spellingsOf(uri)]),
      ];
      return { entry, names, keys: names.filter((name) => this.byKey.has(name)) };
    });
    // `shop_get` may be one tool's own name and the prefixed name of `get`.
    const rank = ({ listing: { name } }: Entry, key: string) =>
      key === name ? 0 : key.endsWith(name) ? 1 : 2;
    const best = new Map<string, number>();
    for (const { entry, keys } of named) {
      for (const key of keys) {
        const id = `${entry.kind} ${key}`;
        best.set(id, Math.min(rank(entry, key), best.get(id) ?? Infinity));
      }
    }
    return new Map(
      named.map(({ entry, names, keys }) => {
        const matches = keys.map((key): Match => {
          const override = this.byKey.get(key) as Override;
          if (rank(entry, key) === best.get(`${entry.kind} ${key}`)) return { key, override, by: 'name' };
          return {
            key,
            override: { rules: {}, scopes: override.scopes, fixed: override.fixed },
            by: 'guard',
          };
        });
        return [entry, { names, matches }];
      }),
    );
  }

  /** Adds the globs that fit, now that the listed name is known. Later matches beat earlier ones. */
  withGlobs({ names: known, matches }: Matched, listed: string): Matched {
    const names = known.includes(listed) ? known : [...known, listed];
    const globs = this.globs
      .filter(({ match, fits }) => fits(names) && !names.includes(match.key))
      .map(({ match }) => match);
    return { names, matches: [...globs, ...matches.toReversed()] };
  }

  /** The keys that spell this URI in another way. */
  private spellingsOf(uri: string | undefined): string[] {
    if (uri === undefined || this.uris.length === 0) return [];
    const own = normalizeUri(uri);
    return this.uris.flatMap(({ key, normal }) => (normal === own ? key : []));
  }
}

/** A server may also list the URIs of a template one by one. They need the scopes that the template was given. */
export function inheritFromTemplates(matched: Map<Entry, Matched>): void {
  const templates = [...matched].filter(
    ([{ template }, { matches }]) => template && matches.some(({ override }) => override.scopes),
  );
  for (const [entry, { names, matches }] of templates.length > 0 ? matched : []) {
    if (entry.listing.uri === undefined) continue;
    const inherited = templates
      .filter(([{ template }]) => template?.match(keyOf(entry)))
      .flatMap(([, template]) => template.matches)
      .map(({ key, override: { scopes } }): Match => ({ key, override: { rules: {}, scopes }, by: 'guard' }));
    matched.set(entry, { names, matches: [...inherited, ...matches] });
  }
}
