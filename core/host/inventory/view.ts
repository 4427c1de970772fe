// What a simulated client gets of a running host.
import type { ClientView } from '../../authoring/inventory.js';
import { hasScopes } from '../../model/caller.js';
import type { CallerInfo } from '../../model/context.js';
import type { Entry } from '../../model/entry.js';
import type { Snapshots, Viewer } from '../../model/snapshot.js';
import { HookedSnapshot } from '../../pipeline/hooked-snapshot.js';
import { RegistrySnapshot } from '../../registry/snapshot.js';
import { selected } from '../../registry/view.js';
import { mapInSlices } from '../../time/slices.js';
import type { RunningGeneration } from '../generation.js';
import { EndpointSnapshots, requireProfile } from '../profiles.js';
import { costOf, ListCost } from './cost.js';

export async function clientView(
  generation: RunningGeneration,
  client: Viewer,
  viewer: CallerInfo | undefined,
): Promise<ClientView> {
  const { caller, profile } = client;
  requireProfile(generation.endpoints.keys(), { profile });
  const toEnter = generation.endpoints.get(profile)?.scopes ?? [];
  if (!hasScopes(caller, toEnter)) {
    const refusal = `This caller lacks the profile's scopes: ${toEnter.join(', ')}.`;
    return { callable: [], listed: [], tokens: 0, refusal };
  }
  const snapshot = snapshotsFor(generation, viewer).snapshotFor(client);
  const listed = snapshot.list('tools', caller);
  const callable =
    snapshot instanceof HookedSnapshot ? [...snapshot.callableTools(caller), ...listed] : listed;
  const usable = snapshot
    .selectedFor(caller)
    .servedPlugins.flatMap(({ entries }) =>
      entries.filter((one) => !one.unlisted && snapshot.allows(caller, one)),
    );
  const instructions = snapshot.instructions(caller);
  await mapInSlices(listed, costOf);
  return {
    callable: [...new Set(callable.map(({ name }) => name))],
    listed: listed.map(({ name }) => name),
    tokens: new ListCost(listed, usable).total(instructions).tokens,
    instructions,
  };
}

/** Without what a source has listed only to others than the viewer. */
function snapshotsFor(generation: RunningGeneration, viewer: CallerInfo | undefined): Snapshots {
  const { unnarrowed, snapshots, endpoints, config } = generation;
  if (!unnarrowed.hasAudiences) return snapshots;
  const servedPlugins = unnarrowed.servedPlugins.map((one) => {
    const { audience } = one;
    if (!audience) return one;
    const { entries, hasInstructions } = audience.select({
      callerId: viewer?.callerId,
      tokenInfo: viewer?.tokenInfo,
    });
    const has = (entry: Entry) => entry.standsIn === true || entries.has(entry);
    return { ...selected(one, { entries: { has }, hasInstructions }), audience };
  });
  return new EndpointSnapshots(new RegistrySnapshot(servedPlugins, config), endpoints, config);
}
