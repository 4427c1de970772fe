// What differs between a running host and its lock file.
import { stat } from 'node:fs/promises';
import type { LockChange, LockChanges } from '../../authoring/inventory.js';
import type { Config } from '../../config/schema.js';
import type { LoadedPlugin } from '../../loader/loaded-plugin.js';
import type { CallerInfo } from '../../model/context.js';
import { keyOf } from '../../model/entry.js';
import { type Change, changesBetween, typeOfChange } from '../../registry/lock/changes.js';
import { changedFields } from '../../registry/lock/fields.js';
import { type Locked, lockPath, readLock } from '../../registry/lock/file.js';
import type { Lock } from '../../registry/lock/index.js';
import { idOf, type Pins, pinOf } from '../../registry/lock/pins.js';
import { diffWords, spellOut } from '../../registry/lock/words.js';
import { mapInSlices } from '../../time/slices.js';
import type { RunningGeneration } from '../generation.js';
import { refreshListing } from '../remembered.js';
import { canBeArgument, commandLine } from './command-line.js';
import { currentPins, listingFailures, type PinnedPlugin, pinnedPlugin } from './pins.js';
import { visibleTo } from './tools.js';

/** A change is given whole or not at all, since its end may be what matters. */
const MAX_CHANGES = 200;
const MAX_CHARACTERS = 2_000_000;
/** A server that takes longer goes on starting, and is compared when the page next asks. */
const REFRESH_MS = 10_000;

interface LockFile {
  readonly stamp: string;
  readonly locked: Locked | undefined;
  readonly isBehind: boolean;
}

const files = new WeakMap<Lock, LockFile>();

export async function lockChanges(
  generation: RunningGeneration,
  viewer: CallerInfo | undefined,
): Promise<LockChanges> {
  const { supervisor, config } = generation;
  const { lock } = supervisor.registry;
  const file = lockPath(config);
  const none = {
    file,
    command: commandLine(config, 'lock', config.sourceFlags),
    changes: [],
    total: 0,
    unread: [],
  };
  if (supervisor.plugins.every((plugin) => lock.modeOf(plugin) === 'off')) return { ...none, state: 'off' };
  const { locked, isBehind } = await lockFileOf(lock, file);
  if (!locked) return { ...none, state: 'missing' };

  const plugins = await Promise.all(
    supervisor.plugins
      .filter(({ settings }) => settings.lock !== 'off')
      .map((plugin) => toCompare(generation, plugin, viewer, locked.get(plugin.name))),
  );
  const current: Locked = new Map(
    plugins.map((one) => [one.plugin.name, currentPins(one, locked.get(one.plugin.name) ?? new Map())]),
  );
  const all = await changesBetween(locked, current);
  const filters = new Map(plugins.map(({ plugin }) => [plugin.name, filterFor(generation, plugin, viewer)]));
  const shown = all.filter((change) => filters.get(change.plugin)?.(change) ?? true);
  const unread = plugins.flatMap((one) => {
    const { name: plugin, instance } = one.plugin;
    const reasons = listingFailures(one, current.get(plugin));
    if (one.audience && all.some((change) => change.plugin === plugin && !filters.get(plugin)?.(change)))
      reasons.push(
        `What ${plugin} lists differs by caller, and only what it lists to you is shown. \`lock --check\` shows the rest.`,
      );
    return reasons.map((reason) => ({ plugin, reason: instance?.secrets.unlogged.mask(reason) ?? reason }));
  });

  const withheld = new Set(
    plugins.flatMap(({ plugin }) =>
      supervisor.registry
        .withheldOf(plugin)
        .map(({ kind, entry }) => `${plugin.name} ${idOf({ kind, key: entry ? keyOf(entry) : '' })}`),
    ),
  );
  const changes: LockChange[] = [];
  let characters = 0;
  for (const change of shown.slice(0, MAX_CHANGES)) {
    if (characters > MAX_CHARACTERS) break;
    const fields = await mapInSlices(changedFields(change), ({ path, from, to }) => {
      characters += path.length + from.length + to.length;
      const parts = diffWords(from, to).map(({ type, text }) => ({ type, text: spellOut(text) }));
      return { path: spellOut(path), parts };
    });
    const isWithheld = withheld.has(`${change.plugin} ${change.id}`);
    changes.push({ ...describe(config, change, all), isWithheld, fields });
  }
  const reloadCommand = isBehind ? commandLine(config, 'reload') : undefined;
  return { ...none, state: 'locked', reloadCommand, changes, total: shown.length, unread };
}

/** A remembered listing is refreshed only if it differs from the lock, or polling would start every idle server. */
async function toCompare(
  generation: RunningGeneration,
  plugin: LoadedPlugin,
  viewer: CallerInfo | undefined,
  locked: Pins = new Map(),
): Promise<PinnedPlugin> {
  const { supervisor } = generation;
  if (supervisor.isLive(plugin) && plugin.instance?.published.remembered) {
    const only = (pins: Pins): Locked => new Map([[plugin.name, pins]]);
    const changes = await changesBetween(only(locked), only(supervisor.registry.pinsOf(plugin)));
    if (!changes.some(filterFor(generation, plugin, viewer)))
      return { plugin, state: await supervisor.stateOf(plugin), pins: locked, unread: [] };
    await refreshListing(plugin, REFRESH_MS);
  }
  return pinnedPlugin(supervisor, plugin);
}

/** The file as it is now, and whether it differs from what is in force. It is read again only once it has changed. */
async function lockFileOf(lock: Lock, file: string): Promise<LockFile> {
  const { ino, ctimeMs, size } = (await stat(file).catch(() => undefined)) ?? {};
  const stamp = `${ino} ${ctimeMs} ${size}`;
  const known = files.get(lock);
  if (known?.stamp === stamp) return known;
  const found = readLock(file);
  const isBehind = !found || !lock.locked || (await changesBetween(lock.locked, found)).length > 0;
  const read = { stamp, locked: isBehind ? found : lock.locked, isBehind };
  files.set(lock, read);
  return read;
}

function describe(
  config: Config,
  change: Change,
  all: readonly Change[],
): Omit<LockChange, 'fields' | 'isWithheld'> {
  const { plugin, pin } = change;
  const name = canBeArgument(pin.key) ? pin.key : plugin;
  const isNamed = (other: Change) => other.plugin === name || other.pin.key === name;
  return {
    plugin,
    kind: pin.kind,
    name: spellOut(pin.key),
    type: typeOfChange(change),
    command: commandLine(config, 'lock', config.sourceFlags, name),
    alsoAccepts: all.filter(isNamed).length - 1,
  };
}

/** Leaves out what is listed only to other callers, and a tool that seems removed only because `serve --tools` excludes it. */
function filterFor(
  { supervisor: { registry } }: RunningGeneration,
  plugin: LoadedPlugin,
  viewer: CallerInfo | undefined,
): (change: Change) => boolean {
  const audience = plugin.instance?.published.audience;
  const isVisible = visibleTo(viewer, plugin);
  const entries = [
    ...registry.withheldOf(plugin).flatMap(({ entry }) => entry ?? []),
    ...registry.checkedOf(plugin),
  ];
  const byId = new Map(entries.map((entry) => [idOf(pinOf(entry)), entry]));
  return ({ id, pin, after }) => {
    if (pin.kind !== 'instructions') return after ? isVisible(byId.get(id)) : !audience && !byId.has(id);
    return (
      audience?.select({ callerId: viewer?.callerId, tokenInfo: viewer?.tokenInfo }).hasInstructions ?? true
    );
  };
}
