// Every tool that the plugins have, served or not.
import type { InventoryTool, ToolInventory } from '../../authoring/inventory.js';
import type { Config } from '../../config/schema.js';
import type { Environment } from '../../loader/instance-spec.js';
import { loadPlugins } from '../../loader/load-plugins.js';
import type { LoadedPlugin } from '../../loader/loaded-plugin.js';
import type { CallerInfo } from '../../model/context.js';
import type { Entry, Listing } from '../../model/entry.js';
import { sharedFrozenCopy } from '../../model/frozen.js';
import { HookedSnapshot } from '../../pipeline/hooked-snapshot.js';
import { reasonFor, type Withheld } from '../../registry/findings.js';
import { Registry } from '../../registry/index.js';
import { mapInSlices } from '../../time/slices.js';
import type { RunningGeneration } from '../generation.js';
import { canBeWithheld } from '../withheld-plugins.js';
import { costOf } from './cost.js';

const EXCLUDED = '`tools` in the config, or a flag of `serve`, leaves it out.';

interface Found {
  readonly plugin: LoadedPlugin;
  readonly name: string;
  readonly state: InventoryTool['state'];
  readonly entry: Entry | undefined;
  readonly withheld?: Withheld;
}

export function runningTools(
  generation: RunningGeneration,
  viewer: CallerInfo | undefined,
): Promise<ToolInventory> {
  const { registry, plugins } = generation.supervisor;
  const { callerId: id, tokenInfo } = viewer ?? {};
  const caller = id && tokenInfo ? ({ id, tokenInfo, scopes: 'all' } as const) : undefined;
  const main = generation.snapshotFor({ caller, profile: undefined });
  // Under search a model gets a listing from `find_tools`, and not in its list.
  const lists =
    main instanceof HookedSnapshot ? [main.callableTools(caller), main.list('tools', caller)] : [];
  const [ordinary, listed] = lists.map((list) => new Map(list.map((tool) => [tool.name, tool])));
  return toolsOf(registry, plugins, viewer, ({ listing: { name }, isMeta }) => {
    const isInList = isMeta || !main.get('tool', name)?.isMeta;
    return (isInList && listed?.get(name)) || (isMeta ? undefined : ordinary?.get(name));
  });
}

/** Imports the plugins, and starts nothing. */
export async function declaredTools(config: Config, environment: Environment): Promise<ToolInventory> {
  const log = environment.log.child({}, { level: 'silent' });
  const { plugins } = await loadPlugins(config, { ...environment, log });
  const registry = new Registry(plugins, config, log, false);
  for (const plugin of plugins) if (registry.reserve(plugin)) registry.join(plugin);
  registry.open();
  return toolsOf(registry, plugins, undefined, () => undefined);
}

/** Whether the viewer has an entry of this plugin. Where entries differ by caller, a name without an entry is hidden. */
export function visibleTo(
  viewer: CallerInfo | undefined,
  { instance }: LoadedPlugin,
): (entry?: Entry) => boolean {
  const { callerId, tokenInfo } = viewer ?? {};
  const selection = instance?.published.audience?.select({ callerId, tokenInfo });
  return (entry) => !selection || (entry !== undefined && (entry.standsIn || selection.entries.has(entry)));
}

export async function toolsOf(
  registry: Registry,
  plugins: readonly LoadedPlugin[],
  viewer: CallerInfo | undefined,
  afterHooks: (served: Entry) => Listing | undefined,
): Promise<ToolInventory> {
  const found = plugins.flatMap((plugin) => {
    const isVisible = visibleTo(viewer, plugin);
    return toolsIn(registry, plugin).filter(({ entry }) => isVisible(entry));
  });
  const tools = await mapInSlices(found, ({ plugin, name, state, entry, withheld }): InventoryTool => {
    const listing = entry && ((state === 'served' && afterHooks(entry)) || entry.listing);
    const reason = withheld ? plugin.instance?.secrets.unlogged.mask(reasonFor(withheld)) : undefined;
    return {
      name,
      plugin: plugin.name,
      state,
      reason: state === 'excluded' ? EXCLUDED : reason,
      listing: () => listing && sharedFrozenCopy(listing),
      description: typeof listing?.description === 'string' ? listing.description : undefined,
      annotations: { ...listing?.annotations },
      tokens: listing ? costOf(listing) : 0,
      formerName: entry?.formerName,
      isMeta: entry?.isMeta === true,
      standsIn: entry?.standsIn === true,
      scopes: [...(entry?.scopes ?? [])],
      findings() {
        const [blocking = [], own = []] = [
          withheld?.findings,
          entry && registry.findingsAbout(plugin, entry),
        ];
        return [
          ...blocking,
          ...own.filter(({ message }) => !blocking.some((one) => one.message === message)),
        ];
      },
    };
  });
  const named = (is: (plugin: LoadedPlugin) => unknown) => plugins.filter(is).map(({ name }) => name);
  return {
    tools,
    withholdable: named((plugin) => canBeWithheld(plugin, plugins)),
    personal: named(({ instance }) => instance?.published.audience),
    unknown: named(
      ({ instance, definition }) => !instance || (definition?.sources && !instance.hasPublished),
    ),
  };
}

function toolsIn(registry: Registry, plugin: LoadedPlugin): Found[] {
  const servedPlugin = registry.snapshot.servedPlugins.find((one) => one.plugin === plugin.name);
  // A plugin that was rejected for its name must not pass for the one that has it.
  if (!servedPlugin || !registry.hasJoined(plugin)) return [];
  const metaTools = plugin.instance?.extensions.metaTools ?? [];
  const served = metaTools.filter(({ listing }) => !servedPlugin.withheldByHooks?.has(listing.name));
  const inState = (state: Found['state'], entries: readonly Entry[]) =>
    entries.flatMap((entry) =>
      entry.kind === 'tool' ? { plugin, name: entry.listing.name, state, entry } : [],
    );
  return [
    ...inState('served', [...servedPlugin.entries, ...served]),
    ...registry.withheldOf(plugin).flatMap((withheld): Found | [] => {
      const { kind, name, entry } = withheld;
      return kind === 'tool' ? { plugin, name, state: 'withheld', entry, withheld } : [];
    }),
    ...inState(
      'excluded',
      registry.checkedOf(plugin).filter((entry) => !registry.isSelected(entry)),
    ),
  ];
}
