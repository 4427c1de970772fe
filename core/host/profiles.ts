// The profiles that plugins declare, and the snapshot and the hooks that each of them has.
import { z } from 'zod';
import { configMistake } from '../config/parse.js';
import type { Config } from '../config/schema.js';
import { scopesSchema } from '../config/scopes.js';
import { explainIssues } from '../diagnostics/explain.js';
import { didYouMean } from '../diagnostics/suggest.js';
import { checkProfilePaths } from '../loader/extensions.js';
import { hasScopes } from '../model/caller.js';
import type { Hooks, Joined } from '../model/hooks.js';
import { PROFILE_NAME, type Profile } from '../model/profile.js';
import type { Snapshot, Snapshots, Viewer } from '../model/snapshot.js';
import { withHooks } from '../pipeline/hooked-snapshot.js';
import { ProfileView } from '../registry/profile-view.js';
import type { RegistrySnapshot } from '../registry/snapshot.js';
import type { View } from '../registry/view.js';

const profileSchema = z.strictObject({
  name: z
    .string()
    .regex(
      PROFILE_NAME,
      'It is part of a URL. Use up to 64 letters, digits, - and _, and begin with a letter or digit',
    ),
  scopes: scopesSchema.default([]),
  instructions: z.string().optional(),
  includes: z.custom<Profile['includes']>((value) => typeof value === 'function').optional(),
  mayInclude: z.custom<Profile['mayInclude']>((value) => typeof value === 'function').optional(),
});

/** The hooks that see requests for entries. The others are the whole host's, and no profile turns them off. */
const REQUEST_HOOKS = ['listTools', 'redirect', 'beforeCall', 'beforeRun', 'afterCall', 'dryRun'] as const;

/** The main endpoint, or a profile. */
interface Endpoint {
  readonly scopes: readonly string[];
  readonly view: View | undefined;
  readonly includes: Profile['includes'];
  readonly mayInclude: Profile['mayInclude'];
  /** The names of the plugins that have turned themselves off here. */
  readonly inactive: ReadonlySet<string>;
  readonly extensions: Joined;
}

/** By the profile's name; the main endpoint is under `undefined`. */
export type Endpoints = ReadonlyMap<string | undefined, Endpoint>;

/** Asks the `profiles` and `activeIn` hooks. Throws for a mistake in a profile. */
export function endpointsOf(extensions: Joined, config: Config): Endpoints {
  const endpoints = new Map<string | undefined, Endpoint>([[undefined, endpointOf(extensions)]]);
  const declared = extensions.hooks.profiles.flatMap(({ run }) => run());
  for (const given of declared) {
    const { data, error } = profileSchema.safeParse(given);
    if (error || endpoints.has(data.name)) {
      const why = error ? explainIssues(error, profileSchema).join(' ') : 'It is declared twice. Rename one.';
      throw configMistake(config, 'config-invalid', `In the profile ${JSON.stringify(given?.name)}: ${why}`);
    }
    checkProfilePaths(data.name, extensions.routes, config);
    endpoints.set(data.name, endpointOf(extensions, data));
  }
  return endpoints;
}

/** Throws if one profile is asked for, and it is none of `known`. */
export function requireProfile(
  known: Iterable<string | undefined>,
  config: Pick<Config, 'file' | 'profile'>,
): void {
  const { profile } = config;
  const names = [...known].filter((name) => name !== undefined);
  if (profile === undefined || names.includes(profile)) return;
  const advice = `${didYouMean(profile, names)} The config has ${names.join(', ') || 'none'}.`;
  throw configMistake(config, 'config-invalid', `There is no profile "${profile}".${advice}`);
}

/** Whether the viewer's profile exists, and the caller has its scopes. */
export function mayEnter(endpoints: Endpoints, { caller, profile }: Viewer): boolean {
  const endpoint = endpoints.get(profile);
  return endpoint !== undefined && hasScopes(caller, endpoint.scopes);
}

function endpointOf(extensions: Joined, profile?: Profile): Endpoint {
  const inactive = new Set(
    extensions.hooks.activeIn.flatMap(({ run, owner }) => (run(profile?.name) === false ? owner.name : [])),
  );
  const active = REQUEST_HOOKS.map((kind) => [
    kind,
    extensions.hooks[kind].filter(({ owner }) => !inactive.has(owner.name)),
  ]);
  const hooks: Hooks = { ...extensions.hooks, ...Object.fromEntries(active) };
  return {
    scopes: profile?.scopes ?? [],
    view: profile && new ProfileView(profile),
    includes: profile?.includes,
    mayInclude: profile?.mayInclude,
    inactive,
    extensions: { ...extensions, hooks },
  };
}

/** Each endpoint's snapshot at one moment. A profile's is made on first use, so an idle one costs a publish nothing. */
export class EndpointSnapshots implements Snapshots {
  private readonly main: Snapshot;
  private readonly made = new Map<string | undefined, Snapshot>();
  private nothing: Snapshot | undefined;

  constructor(
    readonly unnarrowed: RegistrySnapshot,
    private readonly endpoints: Endpoints,
    private readonly config: Config,
  ) {
    this.main = this.make(undefined);
  }

  get hasProfiles(): boolean {
    return this.endpoints.size > 1;
  }

  snapshotFor(viewer: Viewer): Snapshot {
    const { profile } = viewer;
    if (profile === undefined) return this.main;
    if (mayEnter(this.endpoints, viewer)) return this.made.get(profile) ?? this.make(profile);
    this.nothing ??= this.unnarrowed.emptied();
    return this.nothing;
  }

  private make(profile: string | undefined): Snapshot {
    const { inactive, view, extensions } = this.endpoints.get(profile) as Endpoint;
    const active = this.unnarrowed.without(inactive);
    const snapshot = withHooks(view ? active.view(view) : active, extensions, this.config, profile);
    this.made.set(profile, snapshot);
    return snapshot;
  }
}
