// Starts servers and APIs only as a command comes to need them. For `call`, `list TOOL` and `list --profile`.
import { Catalog } from '../authoring/catalog.js';
import { Inventory } from '../authoring/inventory.js';
import { mayBeHashed, prefixed, startOfNames } from '../config/names.js';
import { type LoadedPlugin, mayPublish, namingFor } from '../loader/loaded-plugin.js';
import { type Entry, keyOf } from '../model/entry.js';
import { Failure } from '../model/outcome.js';
import type { Profile } from '../model/profile.js';
import type { Target } from '../model/snapshot.js';
import { announceWait } from '../pipeline/refresh.js';
import { refreshListing } from './remembered.js';
import type { Supervisor } from './supervisor.js';

/** Looks the request up in the snapshot of that moment. */
type Find = () => Target | Failure;

export class OnDemand {
  /** Each plugin is refreshed once. */
  private readonly refreshes = new Map<LoadedPlugin, Promise<string | undefined>>();

  constructor(
    private readonly supervisor: Supervisor,
    /** `Profile.mayInclude` of the one profile that is in use. */
    private readonly mayInclude: Profile['mayInclude'],
    /** Is told while a plugin starts. */
    private readonly onWaiting: (message: string) => void = () => {},
  ) {}

  /** Starts what a call needs: the plugin that has its tool, and all others if that tool may look at them. */
  async startForCall(name: string, find: Find): Promise<void> {
    const first = find();
    const redirected =
      first instanceof Failure ? first.details.asked : !first.isStandIn && first.entry.listing.name;
    await this.startOwner(redirected || name, find);
    const found = find();
    if (!(found instanceof Failure) && this.readsOthers(found.entry)) await this.startAll();
  }

  /** Starts plugins until the name is found, or until the reason why not is known. */
  async startOwner(name: string, find: Find): Promise<void> {
    const owners = this.ownersOf(name);
    const isMissing = (found = find()) => found instanceof Failure && found.kind === 'not_found';
    // In the config's order, which decides who gets a name that several servers want.
    for (const [index, plugin] of owners.entries()) {
      const found = find();
      const mayTakeIt =
        !(found instanceof Failure) &&
        (found.isStandIn || owners.slice(index).some((later) => isServerOf(later, found.entry)));
      if (isMissing(found) || mayTakeIt) await this.start([plugin]);
    }
    // The tool may be newer than a remembered listing, or have been mended since.
    for (const plugin of owners) if (isMissing() && !this.isRefused(name)) await this.refresh(plugin);
    if (isMissing() && !this.isExplained(name, owners)) await this.startAll();
  }

  /** Starts every one of these plugins that the profile may have something of. */
  async startAll(plugins: readonly LoadedPlugin[] = this.supervisor.plugins): Promise<void> {
    const { supervisor, mayInclude } = this;
    const known = supervisor.plugins.flatMap((plugin) =>
      plugin.definition?.foreign
        ? startsOf(plugin)
        : supervisor.registry
            .checkedOf(plugin)
            .flatMap(({ kind, listing }) => (kind === 'tool' ? listing.name : [])),
    );
    const isWanted = (plugin: LoadedPlugin) =>
      startsOf(plugin).some((start) => mayInclude?.(start, known) ?? true);
    await this.start(plugins.filter(isWanted));
    if (supervisor.registry.awaitsOthers) await this.start(supervisor.plugins);
  }

  /** As `refreshListing`. */
  async refresh(plugin: LoadedPlugin): Promise<string | undefined> {
    const { supervisor, refreshes, onWaiting } = this;
    if (!plugin.instance?.published.remembered || !supervisor.isLive(plugin)) return undefined;
    if (!refreshes.has(plugin))
      refreshes.set(plugin, refreshListing(plugin).finally(announceWait(plugin.name, onWaiting)));
    return refreshes.get(plugin);
  }

  private async start(plugins: readonly LoadedPlugin[]): Promise<void> {
    const { supervisor } = this;
    await Promise.all(
      plugins.map(async (plugin) => {
        let stop = () => {};
        // Reading a remembered listing or a small API is over before anyone wonders.
        const late = setTimeout(() => {
          stop = announceWait(plugin.name, this.onWaiting);
        }, 500);
        await supervisor.awaitStart(plugin).finally(() => {
          clearTimeout(late);
          stop();
        });
      }),
    );
  }

  /** The plugins whose source could have a tool of this name. */
  private ownersOf(name: string): LoadedPlugin[] {
    return this.supervisor.plugins.filter((plugin) => mayPublish(plugin, name));
  }

  /** Whether the config or a hook leaves the tool out, whatever its server would now say. */
  private isRefused(name: string): boolean {
    const { registry, plugins } = this.supervisor;
    const drops = (plugin: LoadedPlugin) => {
      const naming = namingFor(plugin);
      return [...(plugin.instance?.dropped ?? [])].some((own) => prefixed(naming, own) === name);
    };
    return (
      registry.snapshot.servedPlugins.some((one) => one.withheldByHooks?.has(name)) || plugins.some(drops)
    );
  }

  /** Whether the other plugins could neither make the tool appear, nor are needed to suggest another. */
  private isExplained(name: string, owners: readonly LoadedPlugin[]): boolean {
    const { registry, plugins } = this.supervisor;
    if (registry.awaitsOthers || mayBeHashed(name)) return false;
    const isKnown = (plugin: LoadedPlugin) =>
      registry.withheldOf(plugin).some((one) => one.name === name) ||
      registry.checkedOf(plugin).some((entry) => keyOf(entry) === name);
    const isNamed = owners.some((plugin) => namingFor(plugin).prefix !== '');
    return isNamed || plugins.some(isKnown) || this.isRefused(name);
  }

  /** `Catalog.list` cannot wait for a start. A server's tools never use it to answer a call. */
  private readsOthers({ owner }: Entry): boolean {
    const { plugins, shared } = this.supervisor;
    const reads = ({ instance, dependencies }: LoadedPlugin): boolean =>
      [instance?.container, shared].some((one) => one?.used.has(Catalog) || one?.used.has(Inventory)) ||
      dependencies.some(reads);
    return plugins.some(
      (plugin) => plugin.name === owner.name && !plugin.definition?.foreign && reads(plugin),
    );
  }
}

/** How the names of its tools and prompts begin. */
function startsOf(plugin: LoadedPlugin): string[] {
  const naming = namingFor(plugin);
  return [startOfNames(naming), ...naming.renames.values()];
}

function isServerOf({ name, definition }: LoadedPlugin, { owner }: Entry): boolean {
  return definition?.foreign === true && name === owner.name;
}
