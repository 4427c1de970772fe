// The `list` command: shows what `serve` would offer. It starts sources and `listTools` hooks, and no other service.
import type { Writable } from 'node:stream';
import type { Config } from '../config/schema.js';
import { createLog } from '../diagnostics/log.js';
import { badSetup } from '../diagnostics/startup-error.js';
import { didYouMean } from '../diagnostics/suggest.js';
import { ListCost } from '../host/inventory/cost.js';
import { startModeOf } from '../host/supervisor.js';
import { type SurveyedPlugin, survey } from '../host/survey.js';
import { isBuiltIn } from '../loader/find.js';
import { type Caller, hasScopes } from '../model/caller.js';
import { type Entry, type Kind, keyOf } from '../model/entry.js';
import { needsNoScope, type PluginRoute } from '../model/hooks.js';
import { splitScopes, writtenScopes } from '../model/scopes.js';
import { suggestionFor } from '../pipeline/suggestion.js';
import { reasonFor } from '../registry/findings.js';
import { Stores } from '../store/index.js';
import { type ConfigFlags, commandConfig, type FeatureFlags, withFeatures } from './config-flags.js';
import { aboutProfiles, profilesText } from './list-profiles.js';
import { entryText, type Listed, pluginText, rememberedText, tagsOf, totalText } from './list-text.js';
import { printable, printableJson } from './report/printable.js';

export interface ListFlags extends ConfigFlags, FeatureFlags {
  /** The one tool, prompt or resource to show in full, or the one plugin to list. */
  readonly tool?: string;
  readonly json?: boolean;
  readonly fresh?: boolean;
  /** The name of an API key. */
  readonly as?: string;
  readonly scopes?: readonly string[];
}

export async function list(flags: ListFlags, output: Writable): Promise<number> {
  const config = withFeatures(await commandConfig(flags), flags);
  const caller = await callerFor(flags, config);
  const log = await createLog(config.log.level);
  const {
    plugins: surveyed,
    snapshot,
    endpoints,
    clientTools = [],
  } = await survey(config, log, 'list', {
    caller,
    only: flags.tool,
    startMode: flags.fresh ? 'fresh' : startModeOf(config),
  });
  const { profile } = config;
  const plugins = surveyed
    .filter(
      ({ state, plugin }) => state.state !== 'rejected' && !endpoints.get(profile)?.inactive.has(plugin.name),
    )
    .map((one): Listed => {
      const servedPlugin = snapshot
        .selectedFor(caller)
        .servedPlugins.find(({ plugin }) => plugin === one.plugin.name);
      const { hooks = [], routes = [], metaTools = [] } = one.plugin.instance?.extensions ?? {};
      const entries = [
        ...(servedPlugin?.entries.filter((entry) => !entry.unlisted && snapshot.allows(caller, entry)) ?? []),
        ...metaTools.filter(
          ({ listing, scopes }) => snapshot.get('tool', listing.name) && hasScopes(caller, scopes),
        ),
      ];
      const isOpen = (route: PluginRoute) =>
        needsNoScope(route) || snapshot.allows(caller, { scopes: route.scopes });
      return {
        ...one,
        entries,
        hooks,
        // Those of the console and of sign-in are `public` only in that they check their visitors themselves.
        routes: isOfHost(one) ? [] : routes.filter(isOpen),
        commands: (!caller && one.plugin.instance?.commands) || [],
        instructions: servedPlugin?.instructions,
      };
    })
    .filter(({ entries, routes, hooks, state }) => {
      if (caller) return entries.length + (profile ? 0 : routes.length) > 0;
      // A source that is down may have tools of this profile.
      return !profile || entries.length + hooks.length > 0 || state.state === 'down';
    });

  const usable = plugins.flatMap(({ entries }) => entries);
  const cost = new ListCost(clientTools, usable);
  const columns = process.stdout.isTTY ? process.stdout.columns || 80 : Infinity;
  if (flags.tool !== undefined) {
    const named = plugins.find(({ plugin }) => plugin.name === flags.tool);
    const shown =
      oneOf(plugins, flags.tool, cost) ??
      (named && {
        text: pluginText(forPeople(named)[0] ?? named, cost, columns),
        json: { plugins: [toJson(named, cost)] },
      });
    if (!shown) throw notListed(flags.tool, plugins, suggestionFor(flags.tool, snapshot, caller));
    output.write(flags.json ? jsonText(shown.json) : shown.text);
    return 0;
  }
  const instructions = snapshot.instructions(caller);
  const total = cost.total(instructions);
  const about = aboutProfiles(endpoints, profile, caller, instructions);
  if (flags.json) {
    output.write(jsonText({ ...about, plugins: plugins.map((one) => toJson(one, cost)), total }));
  } else if (plugins.length > 0) {
    const unlisted = usable.filter((entry) => !cost.listingOf(entry)).length;
    const parts = [
      ...profilesText(about),
      ...plugins.flatMap(forPeople).map((one) => pluginText(one, cost, columns)),
    ];
    output.write([...parts, totalText(total, unlisted)].join('\n'));
  }
  const toEnter = endpoints.get(profile)?.scopes ?? [];
  if (!hasScopes(caller, toEnter))
    console.error(`This caller lacks the profile's scopes: ${toEnter.join(', ')}.`);
  else if (caller && plugins.length === 0) console.error('This caller may use nothing.');
  else if (plugins.length === 0) console.error('There are no plugins. Add one with: flowforge-mcp new NAME');
  return 0;
}

async function callerFor({ as, scopes }: ListFlags, config: Config): Promise<Caller | undefined> {
  if (as !== undefined && scopes) throw badSetup('usage', 'Give only one of --as and --scopes.');
  if (as === undefined && !scopes) return undefined;
  const { simulatedCaller } = await import('../auth/simulated-caller.js');
  const stores = new Stores(config, await createLog('silent'));
  const words = scopes && splitScopes(scopes);
  return simulatedCaller(config.auth, { key: as, scopes: words }, stores).finally(() => stores.close());
}

function isOfHost({ plugin: { settings } }: SurveyedPlugin): boolean {
  return typeof settings.use === 'string' && isBuiltIn(settings.use);
}

/** A built-in plugin is shown only for what it gives clients: its hooks and commands are the host's own workings. */
function forPeople(one: Listed): Listed[] {
  if (!isOfHost(one)) return [one];
  const isEmpty = one.entries.length + one.withheld.length === 0 && one.plugin.settings.isFeature;
  return isEmpty ? [] : [{ ...one, hooks: [], commands: [] }];
}

/** Of several with one name, it is the one that a call would reach. */
function oneOf(
  plugins: readonly Listed[],
  name: string,
  cost: ListCost,
): { text: string; json: object } | undefined {
  const named = plugins.flatMap(({ entries }) => entries.filter((entry) => keyOf(entry) === name));
  const entry = named.find(({ isMeta }) => isMeta) ?? named.find(({ kind }) => kind === 'tool') ?? named[0];
  if (entry) {
    const { remembered } =
      (entry.origin === 'source' && plugins.find(({ entries }) => entries.includes(entry))) || {};
    const json = {
      ...entryJson(entry, cost),
      kind: entry.kind,
      plugin: entry.owner.name,
      ...rememberedJson(remembered),
    };
    return { text: entryText(entry, cost) + (remembered ? `\n${rememberedText(remembered)}\n` : ''), json };
  }
  for (const { plugin, withheld } of plugins) {
    const one = withheld.find((held) => held.name === name);
    if (!one) continue;
    const text = `${printable(`${name} (${one.kind} of ${plugin.name}) is withheld: ${reasonFor(one)}`)}\n`;
    return { text, json: { name, kind: one.kind, plugin: plugin.name, withheld: reasonFor(one) } };
  }
  return undefined;
}

function notListed(name: string, plugins: readonly Listed[], guess: string): Error {
  const isLeftOut = plugins.some(({ judged }) => judged.some((entry) => keyOf(entry) === name));
  const names = plugins.flatMap(forPeople).map(({ plugin }) => plugin.name);
  const lines = [
    isLeftOut
      ? `"${name}" is not served: the config's \`tools\`, the profile or the caller's scopes leave it out.`
      : `There is no tool "${name}".${guess || didYouMean(name, names)} Without a name, list shows them all.`,
    ...plugins.flatMap(({ plugin, state }) =>
      !isLeftOut && 'reason' in state
        ? `It may be one of "${plugin.name}", which is ${state.state}: ${state.reason}`
        : [],
    ),
  ];
  return badSetup('tool-not-found', lines.join('\n'));
}

function jsonText(value: object): string {
  return `${printableJson(JSON.stringify(value, null, 2))}\n`;
}

function rememberedJson(remembered: Listed['remembered']): object | undefined {
  if (!remembered) return undefined;
  const { listedAt } = remembered;
  return {
    remembered: listedAt === undefined ? {} : { listedAt: new Date(listedAt), ageMs: Date.now() - listedAt },
  };
}

function entryJson(entry: Entry, cost: ListCost): object {
  const listing = cost.listingOf(entry) ?? { ...entry.listing, listed: false };
  return { ...listing, scopes: writtenScopes(entry.scopes) };
}

function toJson(
  { plugin, state, remembered, entries, instructions, withheld, hooks, routes, commands }: Listed,
  cost: ListCost,
): object {
  const listed = (kind: Kind) =>
    entries.filter((entry) => entry.kind === kind).map((entry) => entryJson(entry, cost));
  const tags = tagsOf(entries, cost);
  return {
    name: plugin.name,
    version: plugin.definition?.version,
    ...(plugin.definition?.sources && state),
    ...rememberedJson(remembered),
    tokens: cost.tokensOf(entries, instructions),
    tools: listed('tool'),
    prompts: listed('prompt'),
    resources: listed('resource'),
    ...(hooks.length > 0 && { hooks: hooks.map(({ name, className }) => ({ name, class: className })) }),
    ...(routes.length > 0 && {
      routes: routes.map(({ method, path, scopes, isPublic }) => ({
        method,
        path: path || '/',
        scopes: writtenScopes(scopes),
        public: isPublic,
      })),
    }),
    ...(commands.length > 0 && {
      commands: commands.map(({ name, description }) => ({ name, description })),
    }),
    ...(tags.length > 0 && { tags }),
    ...(withheld.length > 0 && {
      withheld: withheld.map((one) => ({ kind: one.kind, name: one.name, reason: reasonFor(one) })),
    }),
  };
}
