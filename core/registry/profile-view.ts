// What a profile leaves of each plugin.
import type { Entry } from '../model/entry.js';
import { sharedFrozenCopy } from '../model/frozen.js';
import type { Profile } from '../model/profile.js';
import type { ServedPlugin } from '../model/snapshot.js';
import { hasEntries, standInPrefix, View } from './view.js';

/** A plugin's prompts, resources and instructions go with its tools. If it has no tools, each goes by its own name. */
export class ProfileView extends View {
  override readonly isWhole: boolean;

  constructor(private readonly profile: Profile) {
    super((entry) => entry.kind !== 'tool' || isIn(profile, entry), profile.instructions);
    this.isWhole = !profile.includes;
  }

  protected override filter(servedPlugin: ServedPlugin): ServedPlugin {
    const tools = servedPlugin.entries.filter(({ kind, standsIn }) => kind === 'tool' && !standsIn);
    const keepsAny = tools.some(this.includes);
    const narrowed = super.filter(servedPlugin, (entry) => {
      if (entry.kind === 'tool') return this.includes(entry);
      return tools.length > 0 ? keepsAny : entry.readsLinks === true || isIn(this.profile, entry);
    });
    if (narrowed === servedPlugin) return narrowed;
    const about = () => {
      const { description, tags } = servedPlugin.about();
      const kept = new Set(narrowed.entries.flatMap((entry) => entry.tags ?? []));
      return { description, tags: tags.filter((tag) => kept.has(tag)) };
    };
    const isLeftOut = !hasEntries(narrowed);
    // With its stand-in left out too, no caller can get a tool of it here, so nothing is started for them.
    const isIdle = isLeftOut && servedPlugin.entries.some(({ standsIn }) => standsIn);
    return { ...narrowed, about, isLeftOut, audience: isIdle ? undefined : narrowed.audience };
  }
}

function isIn(profile: Profile, entry: Entry): boolean {
  if (entry.withheldIn?.includes(profile.name)) return false;
  if (!profile.includes) return true;
  const { kind, listing, formerName, owner } = entry;
  const standsInFor = entry.standsIn ? standInPrefix(entry) : undefined;
  try {
    const asked = { kind, listing: sharedFrozenCopy(listing), formerName, plugin: owner.name, standsInFor };
    return profile.includes(asked) === true;
  } catch (err) {
    owner.log.error(
      { err },
      `the profile "${profile.name}" failed on ${listing.name}, which is left out of it`,
    );
    return false;
  }
}
