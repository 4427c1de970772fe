// Says why a dry run has not found a tool: what in the config removes it, or why it may exist after all.
import { prefixed } from '../config/names.js';
import { type LoadedPlugin, namingFor } from '../loader/loaded-plugin.js';
import type { Caller } from '../model/caller.js';
import type { DryRequest, Refusal, Undecided } from '../model/dry-run.js';
import { reasonFor } from '../registry/findings.js';
import type { Supervisor } from './supervisor.js';

export class MissingTools {
  /** Why each tool that a plugin has is not served, by the name that clients would call. */
  private readonly reasons = new Map<string, string>();
  /** The plugins that may have tools which they have not listed. */
  private readonly doubts: (Undecided & { readonly plugin: string; readonly prefix: string })[] = [];

  static async of(supervisor: Supervisor): Promise<MissingTools> {
    const missing = new MissingTools(supervisor);
    for (const plugin of supervisor.plugins) await missing.add(plugin);
    return missing;
  }

  private constructor(private readonly supervisor: Supervisor) {}

  explain({ name, profile, plugin }: DryRequest, caller: Caller | undefined): Refusal | Undecided {
    const gone = (reason: string): Refusal => ({ effect: 'not_found', reason });
    const { registry, plugins } = this.supervisor;
    const entry = registry.snapshot.selectedFor(caller).get('tool', name);
    if (entry)
      return registry.snapshot.allows(caller, { scopes: [] }) || entry.scopes.length > 0
        ? gone(
            profile === undefined
              ? 'Its plugin is off on the main endpoint.'
              : `The profile "${profile}" does not have it.`,
          )
        : gone('It needs no scope, and `unscoped` is deny.');
    const reason = this.reasons.get(name);
    if (reason) return gone(reason);
    const doubts = this.doubts.filter((one) => one.plugin === plugin || name.startsWith(one.prefix));
    const doubt = doubts.find((one) => one.plugin === plugin) ?? doubts[0];
    if (doubt) return { undecided: doubt.undecided, isDown: doubt.isDown };
    const isThere = plugin === undefined || plugins.some((one) => one.name === plugin);
    return gone(isThere ? 'No tool has this name any more.' : `The config no longer has "${plugin}".`);
  }

  private async add(plugin: LoadedPlugin): Promise<void> {
    const { name, definition, instance } = plugin;
    const { registry } = this.supervisor;
    const state = await this.supervisor.stateOf(plugin);
    if (!instance || state.state === 'rejected') return;
    const naming = namingFor(plugin);
    const { audience, withheld } = instance.published;
    for (const own of instance.dropped)
      this.reasons.set(prefixed(naming, own), `The \`tools\` filter of "${name}" leaves it out.`);
    const isLive = this.supervisor.isLive(plugin);
    for (const { kind, listing, formerName } of isLive ? registry.checkedOf(plugin) : []) {
      if (kind !== 'tool') continue;
      if (formerName) this.reasons.set(formerName, `It is now called ${listing.name}.`);
      if (!registry.snapshot.get('tool', listing.name) && !audience)
        this.reasons.set(listing.name, "The config's `tools` filter leaves it out.");
    }
    // A caller's own version of a tool may be served though another is withheld.
    for (const one of audience ? [] : registry.withheldOf(plugin))
      if (one.kind === 'tool')
        this.reasons.set(
          one.entry ? one.name : prefixed(naming, one.name),
          `It is withheld: ${reasonFor(one)}`,
        );

    const hasListed = isLive && (instance.hasPublished || !definition?.sources);
    const failure = hasListed
      ? (withheld.find(({ name, kind = 'tool' }) => name === '*' && kind === 'tool')?.reason ??
        audience?.unread)
      : ('reason' in state && state.reason) || 'It has published nothing.';
    if (failure === undefined && !audience) return;
    this.doubts.push({
      plugin: name,
      prefix: naming.prefix && `${naming.prefix}_`,
      isDown: failure !== undefined,
      undecided: failure
        ? `"${name}" could not list its tools: ${failure}`
        : `"${name}" lists its tools only to each caller, and the store has no such tool for this one.`,
    });
  }
}
