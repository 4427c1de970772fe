// What the lock file would now hold of each plugin, for `lock` and `Inventory.changes`.
import { describePlugin, type LoadedPlugin } from '../../loader/loaded-plugin.js';
import type { Kind, Remembered } from '../../model/entry.js';
import type { Pin, Pins } from '../../registry/lock/pins.js';
import type { PluginState } from '../plugin-runner.js';
import type { Supervisor } from '../supervisor.js';

export interface PinnedPlugin {
  readonly plugin: LoadedPlugin;
  readonly state: PluginState;
  readonly pins: Pins;
  /** Set while its source has published only a remembered listing, which is never pinned. */
  readonly remembered?: Pick<Remembered, 'listedAt'>;
  /** The kinds that a source could not list, which it withholds under the name `*`. `pins` may lack any of them. */
  readonly unread: readonly { readonly kind: Kind; readonly reason: string }[];
  /** Set if its entries differ by caller. */
  readonly audience?: { readonly unread?: string };
}

export async function pinnedPlugin(supervisor: Supervisor, plugin: LoadedPlugin): Promise<PinnedPlugin> {
  const state = await supervisor.stateOf(plugin);
  const { audience, remembered, withheld = [] } = plugin.instance?.published ?? {};
  const unread = withheld.flatMap(({ name, kind = 'tool', reason }) =>
    name === '*' ? { kind, reason } : [],
  );
  const pins = remembered ? new Map() : supervisor.registry.pinsOf(plugin);
  return { plugin, state, pins, remembered, unread, audience };
}

/** A plugin's current pins. Whatever could not be listed keeps its pins from the file. */
export function currentPins({ state, pins, remembered, unread, audience }: PinnedPlugin, before: Pins): Pins {
  if (state.state !== 'up' || remembered) return before;
  const isUnread = ([, pin]: [string, Pin]) => unread.some(({ kind }) => kind === pin.kind);
  const kept = audience?.unread === undefined ? [] : before;
  return new Map([...kept, ...[...pins].filter((one) => !isUnread(one)), ...[...before].filter(isUnread)]);
}

/** A message for each part of a plugin that could not be listed. */
export function listingFailures(
  { plugin, state, remembered, unread, audience, pins }: PinnedPlugin,
  current?: Pins,
): string[] {
  const who = describePlugin(plugin);
  if (state.state !== 'up') {
    const reason = 'reason' in state ? state.reason : 'It has not started.';
    return [`${who} is down, so its part of the lock file stays as it was:\n  ${reason}`];
  }
  if (remembered) return [`${who} has not started yet, so its part of the lock file stays as it was.`];
  if (audience?.unread !== undefined && (pins.size === 0 || pins.size < (current?.size ?? 0)))
    return [
      `${who} could not be listed in full, so the rest stays in the lock file as it was:\n  ${audience.unread}`,
    ];
  return unread.map(
    ({ kind, reason }) =>
      `${who} could not list its ${kind}s, so they stay in the lock file as they were:\n  ${reason}`,
  );
}
