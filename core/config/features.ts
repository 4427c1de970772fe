// The config keys that each turn on one built-in plugin, with `true` or with its options. A profile may set them too.
import { z } from 'zod';
import { isObject } from '../model/json.js';
import { flag, texts } from './fields.js';

/** The plugin checks its own options, but for those that are `refused` in this place. */
function feature<Shape extends z.ZodRawShape>(
  shape: Shape,
  example: string,
  refused: readonly string[],
  message: string,
) {
  return z
    .union([flag, z.looseObject(shape)], `Write true, false or ${example}`)
    .superRefine((value, ctx) => {
      for (const key of refused.filter((key) => Object(value)[key] !== undefined))
        ctx.addIssue({ code: 'custom', path: [key], message });
    })
    .optional();
}

function featureKeys(refused: Record<'search' | 'code' | 'results', string[]>, why: (key: string) => string) {
  return {
    search: feature({ pinned: texts.optional() }, '{ pinned: [GLOB…] }', refused.search, why('search')),
    code: feature({}, '{ timeoutMs: 30000 }', refused.code, why('code')),
    results: feature({}, '{ maxChars: 24000 }', refused.results, why('results')),
  };
}

/** The options that `featurePlugins` adds. */
const ADDED = ['profiles', 'offIn'];

export const FEATURE_KEYS = featureKeys(
  { search: ADDED, code: ADDED, results: ADDED },
  (key) => `Write a profile's options in profiles.NAME.${key}`,
);

export const PROFILE_FEATURE_KEYS = featureKeys(
  { search: ['embeddings'], code: ['concurrency', 'queueMs'], results: ['totalBytes', 'callerBytes'] },
  (key) => `All profiles share this option. Move it to the top-level \`${key}\``,
);

export type Features = z.output<z.ZodObject<typeof FEATURE_KEYS>>;

interface WithProfiles extends Features {
  readonly profiles?: Readonly<Record<string, Features>>;
  /** The one profile that the host serves, if it serves only one. */
  readonly profile?: string;
}

/** In the order in which the plugins' hooks run. */
const KEYS = ['code', 'search', 'results'] as const;

/** Which features are on in a profile, or for `''` on the main endpoint. */
export function featuresOf(top: WithProfiles, profile = top.profile ?? ''): Record<keyof Features, boolean> {
  const own = top.profiles?.[profile];
  const code = Boolean(own?.code ?? top.code);
  // A profile that only turns scripts off keeps the search that they brought.
  const search = Boolean(own?.search ?? top.search ?? (code || top.code));
  return { code, search, results: Boolean(own?.results ?? top.results ?? (search || code)) };
}

/**
 * The options of each feature's plugin, or `false` if it is on nowhere. `profiles` has the profiles' own options, and
 * `offIn` the profiles that it is off in, with `''` for the main endpoint.
 */
export function featurePlugins(top: WithProfiles): Record<string, object | false> {
  const profiles = Object.entries(top.profiles ?? {});
  const names = top.profile === undefined ? ['', ...profiles.map(([name]) => name)] : [top.profile];
  const optionsOf = (key: keyof Features) => {
    const offIn = names.filter((name) => !featuresOf(top, name)[key]);
    const own = profiles.flatMap(([name, { [key]: value }]) => (isObject(value) ? [[name, value]] : []));
    if (offIn.length === names.length) return false;
    return { ...(isObject(top[key]) && top[key]), profiles: Object.fromEntries(own), offIn };
  };
  return Object.fromEntries(KEYS.map((key) => [`flowforge-mcp/${key}`, optionsOf(key)]));
}

/** The globs of `search.pinned`, at the top and in profiles. */
export function pinnedGlobs(top: WithProfiles): string[] {
  const all = [top, ...Object.values(top.profiles ?? {})];
  return [...new Set(all.flatMap(({ search }) => (isObject(search) && search.pinned) || []))];
}
