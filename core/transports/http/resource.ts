// Says which OAuth resource a request was sent to: the host's own endpoint or a profile's, and the scopes needed there.
import { type Guard, type ResourceInfo, resourceInfoFor } from '../../auth/index.js';
import type { PublicAddress } from '../../config/address.js';
import type { Sender } from '../../model/invocation.js';
import type { Snapshot } from '../../model/snapshot.js';
import type { Runtime } from '../../protocol/runtime.js';

type Addressed = Pick<Sender, 'profile'> & { readonly request: Request; readonly profileInUrl?: string };

const neededIn = new WeakMap<Snapshot, readonly string[]>();

/** A profile that does not exist looks like one that needs no scopes, so a visitor learns no names. */
export function resourceOf({ current, site }: Runtime, http: PublicAddress, sender: Addressed): ResourceInfo {
  const { unnarrowed, profiles } = current;
  const { request, profile, profileInUrl: name } = sender;
  const scopes =
    profile === undefined
      ? unnarrowed.scopes
      : [...(profiles.get(profile)?.scopes ?? []), ...scopesOfEntries(current.snapshotFor({ profile }))];
  const named = name === undefined ? undefined : { name, hostScopes: current.scopes };
  return {
    ...resourceInfoFor(http, request.url, scopes, site.baseUrl, named),
    hasProfiles: profiles.size > 0,
  };
}

/** The document for a request below `METADATA_PATH`, if clients sign in here. */
export async function metadataOf(
  runtime: Runtime,
  http: PublicAddress,
  sender: Addressed,
  guard: Guard,
): Promise<object | undefined> {
  await guard.prepare();
  const named = runtime.current.profiles.size > 0 ? guard.profileAt(sender.request.url) : undefined;
  const asked = { ...sender, profile: sender.profile ?? named, profileInUrl: named };
  return guard.metadata(resourceOf(runtime, http, asked));
}

/** Unlike `snapshot.scopes`, without those of the plugins that serve nothing here. */
function scopesOfEntries(snapshot: Snapshot): readonly string[] {
  let scopes = neededIn.get(snapshot);
  if (!scopes) {
    const entries = snapshot.servedPlugins.flatMap((one) =>
      one.entries.filter(({ readsLinks }) => !readsLinks),
    );
    scopes = [...new Set(entries.flatMap((one) => one.scopes))];
    neededIn.set(snapshot, scopes);
  }
  return scopes;
}
