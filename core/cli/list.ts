// The `list` command: shows what `serve` would offer. It starts sources and `listTools` hooks, and no other service.
import type { Writable } from 'node:stream';
import type { Config } from '../config/schema.js';
import { createLog } from '../diagnostics/log.js';
import { badSetup } from '../diagnostics/startup-error.js';
import { ListCost, type Total } from '../host/inventory/cost.js';
import { type SurveyedPlugin, survey } from '../host/survey.js';
import { type Caller, hasScopes } from '../model/caller.js';
import type { CommandOptions } from '../model/commands.js';
import { type Entry, KINDS, type Kind, keyOf } from '../model/entry.js';
import { describeRoute, type Extensions, needsNoScope, type PluginRoute } from '../model/hooks.js';
import { splitScopes, writtenScopes } from '../model/scopes.js';
import { reasonFor } from '../registry/findings.js';
import { Stores } from '../store/index.js';
import { type ConfigFlags, configFor, type FeatureFlags, withFeatures } from './config-flags.js';
import { aboutProfiles, profilesText } from './list-profiles.js';
import { printable, printableJson } from './report/printable.js';

export interface ListFlags extends ConfigFlags, FeatureFlags {
  readonly json?: boolean;
  /** The name of an API key. */
  readonly as?: string;
  readonly scopes?: readonly string[];
}

interface Listed extends SurveyedPlugin {
  readonly entries: readonly Entry[];
  readonly instructions: string | undefined;
  readonly hooks: Extensions['hooks'];
  readonly routes: Extensions['routes'];
  readonly commands: readonly CommandOptions[];
}

export async function list(flags: ListFlags, output: Writable): Promise<number> {
  const config = withFeatures(await configFor(flags), flags);
  const caller = await callerFor(flags, config);
  const log = await createLog(config.log.level);
  const {
    plugins: surveyed,
    snapshot,
    endpoints,
    clientTools = [],
  } = await survey(config, log, 'list', { caller });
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
        routes: routes.filter(isOpen),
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
  const instructions = snapshot.instructions(caller);
  const total = cost.total(instructions);
  const about = aboutProfiles(endpoints, profile, caller, instructions);
  if (flags.json) {
    const json = JSON.stringify(
      { ...about, plugins: plugins.map((one) => toJson(one, cost)), total },
      null,
      2,
    );
    output.write(`${printableJson(json)}\n`);
  } else if (plugins.length > 0) {
    const unlisted = usable.filter((entry) => !cost.listingOf(entry)).length;
    const parts = [...profilesText(about), ...plugins.map((one) => toText(one, cost))];
    output.write([...parts, totalText(total, unlisted)].join('\n'));
  }
  const toEnter = endpoints.get(profile)?.scopes ?? [];
  if (!hasScopes(caller, toEnter))
    console.error(`This caller lacks the profile's scopes: ${toEnter.join(', ')}.`);
  else if (caller && plugins.length === 0) console.error('This caller may use nothing.');
  else if (plugins.length === 0) console.error('There are no plugins. Add one with: flowforge-mcp new NAME');
  else if (!config.file && !flags.mount && !flags.openapi)
    console.error('No config was found, so this is the built-in plugin alone.');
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

function toJson(
  { plugin, state, entries, instructions, withheld, hooks, routes, commands }: Listed,
  cost: ListCost,
): object {
  const listed = (kind: Kind) =>
    entries
      .filter((entry) => entry.kind === kind)
      .map((entry) => {
        const listing = cost.listingOf(entry);
        return { ...(listing ?? { ...entry.listing, listed: false }), scopes: writtenScopes(entry.scopes) };
      });
  const tags = tagsOf(entries, cost);
  return {
    name: plugin.name,
    version: plugin.definition?.version,
    ...(plugin.definition?.sources && state),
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

function toText(
  { plugin, state, entries, instructions, withheld, hooks, routes, commands }: Listed,
  cost: ListCost,
): string {
  const width = entries.reduce((widest, entry) => Math.max(widest, keyOf(entry).length), 0);
  const row = (label: string, text: string) => `  ${label.padEnd(8)}  ${text}`.trimEnd();
  const title = [plugin.name, plugin.definition?.version].filter(Boolean).join(' ');
  const lines = [
    `${title} (${plugin.definition?.sources ? `${state.state}, ` : ''}about ${count(cost.tokensOf(entries, instructions))} tokens)`,
    ...('reason' in state ? state.reason.split('\n').map((line) => `  ${line}`) : []),
    ...KINDS.flatMap((kind) => entries.filter((entry) => entry.kind === kind)).map((entry) =>
      row(entry.kind, `${keyOf(entry).padEnd(width)}  ${traitsOf(entry, cost)}`),
    ),
    ...hooks.map(({ name, className }) => row('hook', `${name}  ${className}`)),
    ...routes.map((route) =>
      row('route', `${describeRoute(route)}  ${route.isPublic ? 'public' : scopesIn(route)}`),
    ),
    ...commands.map(({ name, description }) => row('command', `${name}  ${description}`)),
    ...withheld.map((one) => row('withheld', `${one.kind} ${one.name}: ${reasonFor(one)}`)),
    ...tagsOf(entries, cost).map(({ name, tools, tokens }) =>
      row(
        'tag',
        `${name}: ${toolCount(tools)}, ${tokens > 0 ? `about ${count(tokens)} tokens` : 'not listed'}`,
      ),
    ),
  ];
  return lines.map((line) => `${printable(line)}\n`).join('');
}

function totalText({ tools, tokens }: Total, unlisted: number): string {
  const rest = unlisted > 0 ? ` Not in its list: ${toolCount(unlisted)}.` : '';
  return `Total: a client gets ${toolCount(tools)}, and about ${count(tokens)} tokens in all.${rest}\n`;
}

function traitsOf(entry: Entry, cost: ListCost): string {
  const listing = cost.listingOf(entry);
  const { annotations = {} } = listing ?? entry.listing;
  const hints = Object.entries(annotations)
    .filter(([, value]) => value === true)
    .map(([hint]) => hint.replace(/Hint$/, '').replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`));
  return [hints.join(', '), scopesIn(entry), !listing && 'not listed'].filter(Boolean).join('; ');
}

function scopesIn({ scopes }: Pick<Entry, 'scopes'>): string {
  return scopes.length > 0 ? `scopes: ${scopes.join(' ')}` : '';
}

/** The tools and tokens of each OpenAPI tag, the costliest first. */
function tagsOf(
  entries: readonly Entry[],
  cost: ListCost,
): { name: string; tools: number; tokens: number }[] {
  const tagged = new Map<string, Entry[]>();
  for (const entry of entries) {
    for (const tag of entry.tags ?? []) (tagged.get(tag) ?? tagged.set(tag, []).get(tag))?.push(entry);
  }
  return [...tagged]
    .map(([name, some]) => ({ name, tools: some.length, tokens: cost.tokensOf(some) }))
    .sort((a, b) => b.tokens - a.tokens || b.tools - a.tools);
}

function toolCount(tools: number): string {
  return `${count(tools)} tool${tools === 1 ? '' : 's'}`;
}

function count(number: number): string {
  return number.toLocaleString('en');
}
