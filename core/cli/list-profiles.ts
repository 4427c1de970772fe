// What the `list` command says of profiles: the one that it shows, or else the names of all.
import type { Endpoints } from '../host/profiles.js';
import { type Caller, hasScopes } from '../model/caller.js';
import { neededScopes, type Scopes, writtenScopes } from '../model/scopes.js';
import { printable } from './report/printable.js';

interface ListedProfile {
  readonly name: string;
  readonly scopes: Scopes;
}

/** These fields go into the JSON as they are. */
interface AboutProfiles {
  readonly profile?: ListedProfile & { readonly instructions: string | undefined };
  /** Those that the caller may enter. */
  readonly profiles?: readonly ListedProfile[];
}

export function aboutProfiles(
  endpoints: Endpoints,
  shown: string | undefined,
  caller: Caller | undefined,
  instructions: string | undefined,
): AboutProfiles {
  if (shown !== undefined)
    return {
      profile: { name: shown, scopes: writtenScopes(endpoints.get(shown)?.scopes ?? []), instructions },
    };
  const profiles = [...endpoints].flatMap(([name, { scopes }]) =>
    name !== undefined && hasScopes(caller, scopes) ? { name, scopes: writtenScopes(scopes) } : [],
  );
  return profiles.length > 0 ? { profiles } : {};
}

/** One paragraph, or none. */
export function profilesText({ profile, profiles }: AboutProfiles): string[] {
  if (profiles)
    return [`Profiles: ${profiles.map(({ name }) => name).join(', ')}. Show one with --profile NAME.\n`];
  if (!profile) return [];
  const scopes = neededScopes(profile.scopes).join(' ');
  const lines = [
    `Profile ${profile.name}${scopes && ` (scopes: ${scopes})`}`,
    ...(profile.instructions?.split('\n').map((line) => `  ${line}`.trimEnd()) ?? []),
  ];
  return [lines.map((line) => `${printable(line)}\n`).join('')];
}
