// Gives each plugin's `Credentials` service the hooks and the plugins of the generation that is being served.

import type { CredentialHost } from '../loader/credentials.js';
import { acceptedCaller, bearerTokenOf } from '../model/accepted-callers.js';
import type { HookMethods } from '../model/hooks.js';
import type { RunningGeneration } from './generation.js';

/** `current` gives nothing until the host has started. */
export function credentialHost(
  current: () => RunningGeneration | undefined,
  first?: HookMethods['credential'],
): CredentialHost {
  return {
    hooks: () => [...(first ? [{ run: first }] : []), ...(current()?.settings.hooks.credential ?? [])],
    bearerToken: bearerTokenOf,
    needs(info) {
      const [generation, caller] = [current(), acceptedCaller(info)];
      if (!generation || !caller) return [];
      const snapshot = generation.snapshotFor({ caller, profile: info.profile });
      return generation.supervisor.livePlugins.flatMap(({ name, instance, settings }) => {
        const needs = instance?.credentials.ownNeeds ?? [];
        if (needs.length === 0) return [];
        const served = snapshot.servedPlugins.find(({ plugin }) => plugin === name);
        if (snapshot.isNarrowed && (!served || served.isLeftOut)) return [];
        const { entries = [] } = served ?? {};
        // A server may list nothing until someone has connected to it.
        const guarded = entries.length > 0 ? entries : [{ scopes: settings.scopes }];
        return guarded.some((entry) => snapshot.allows(caller, entry)) ? needs : [];
      });
    },
  };
}
