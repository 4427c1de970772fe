// Reads and checks a plugin's @Hook and @Route classes and its meta tools.
import { types } from 'node:util';
import { z } from 'zod';
import type { Class, Resolve } from '../authoring/injection.js';
import { ownMetadata, type Role } from '../authoring/metadata.js';
import { configMistake } from '../config/parse.js';
import type { Config } from '../config/schema.js';
import { scopesSchema } from '../config/scopes.js';
import { explainIssues } from '../diagnostics/explain.js';
import type { Entry } from '../model/entry.js';
import {
  describeRoute,
  type Extensions,
  HOOK_NAMES,
  type HookName,
  type PluginHook,
  type PluginRoute,
  takesPath,
} from '../model/hooks.js';
import { runRules, type Subject } from '../rules/index.js';
import type { EntryContext } from './build-entry.js';
import { describeClass } from './dependencies.js';

const HOST_PATHS = ['/health', '/ready', '/metrics', '/sse', '/messages'];
const OAUTH_METADATA = '/.well-known/oauth-protected-resource/*';

/** The host does not wait for these. */
const SYNC_HOOKS: readonly HookName[] = [
  'notice',
  'auditText',
  'listTools',
  'withhold',
  'withholdPlugin',
  'redirect',
  'admit',
  'profiles',
  'activeIn',
];

const routeSchema = z
  .strictObject({
    method: z.enum(['GET', 'POST', 'PUT', 'PATCH', 'DELETE']),
    path: z
      .string()
      .regex(
        /^(?=\/)(\/(?!\.\.?(\/|$))[\w.~-]+)*(\/\*?)?$/,
        'Write a path such as /freeze, or /files/* for all below it',
      ),
    scopes: scopesSchema.default([]),
    public: z.boolean().default(false),
    anyCaller: z.boolean().default(false),
    sameOrigin: z.boolean().optional(),
    home: z.number().positive().optional(),
  })
  .refine((route) => !route.public || route.scopes.length === 0, {
    message: 'A public route has no caller, so it cannot need scopes. Remove one of the two',
  });

export function hookOf(target: Class, { owner, resolve }: EntryContext): PluginHook {
  const { name, first, payloads } = roleOf(target, 'hook', '@Hook');
  if (!HOOK_NAMES.includes(name))
    throw new Error(`${describeClass(target)}: @Hook takes one of ${HOOK_NAMES.join(', ')}, not "${name}".`);
  if (payloads && name !== 'audit')
    throw new Error(`${describeClass(target)}: only an audit hook takes payloads. Remove it from @Hook.`);
  if (SYNC_HOOKS.includes(name) && types.isAsyncFunction(target.prototype.run))
    throw new Error(
      `${describeClass(target)}: the hook ${name} must answer at once, so its run cannot be async. Remove async, and have a service keep what it needs in memory.`,
    );
  return { name, first, payloads, owner, className: target.name, run: runnerOf(target, resolve) };
}

export function routeOf(target: Class, { owner, resolve }: EntryContext): PluginRoute {
  const { data, error } = routeSchema.safeParse(roleOf(target, 'route', '@Route').options);
  if (error)
    throw new Error(`${describeClass(target)}: in @Route: ${explainIssues(error, routeSchema).join(' ')}`);
  const { path, public: isPublic, ...options } = data;
  return { ...options, path: path.replace(/\/$/, ''), isPublic, owner, run: runnerOf(target, resolve) };
}

/** The rules' errors. The config's own `preset` and `rules` do not apply, as they could reject a built-in plugin. */
export function errorsInMetaTools(tools: readonly Entry[]): string[] {
  if (tools.length === 0) return [];
  const subjects = tools.map(({ listing, siblings }) => ({ ...listing, kind: 'tool', listing, siblings }));
  return runRules(subjects as Subject[], { onlyErrors: true }).map(
    ({ tool, message, fix, rule }) => `${tool}: ${message} ${fix} (${rule})`,
  );
}

/** Stops startup if a path or a meta tool's name is claimed twice. */
export function checkClaims(plugins: readonly Extensions[], config: Config): void {
  const routes = plugins.flatMap((plugin) => plugin.routes);
  const own = [config.http.path.replace(/\/$/, ''), ...HOST_PATHS, OAUTH_METADATA];
  for (const [index, route] of routes.entries()) {
    const rival = routes.slice(0, index).find((other) => clashes(route, other));
    if (!rival && !own.some((path) => takesPath(path, route.path))) continue;
    const message = `The plugin "${route.owner.name}" cannot have ${describeRoute(route)}: ${describeHolder(rival)}. Change the path, or remove the plugin.`;
    throw configMistake(config, 'route-conflict', message);
  }
  const owners = new Map<string, string>();
  for (const { listing, owner } of plugins.flatMap((plugin) => plugin.metaTools)) {
    const message = `The plugins "${owners.get(listing.name)}" and "${owner.name}" both have the meta tool ${listing.name}. Remove one.`;
    if (owners.has(listing.name)) throw configMistake(config, 'config-invalid', message);
    owners.set(listing.name, owner.name);
  }
}

/** Stops startup if the profile's path is taken. */
export function checkProfilePaths(name: string, routes: readonly PluginRoute[], config: Config): void {
  const path = `${config.http.path.replace(/\/$/, '')}/${name}`;
  const route = routes.find((one) => one.path.replace(/\/\*$/, '') === path);
  if (!route && !HOST_PATHS.includes(path)) return;
  const message = `The profile "${name}" cannot be served at ${path}: ${describeHolder(route)}. Rename the profile, or change http.path.`;
  throw configMistake(config, 'route-conflict', message);
}

/** Who has a path that is taken: the plugin of `route`, or else the host. */
function describeHolder(route: PluginRoute | undefined): string {
  return route ? `the plugin "${route.owner.name}" has ${describeRoute(route)}` : "it is the host's own path";
}

/** Within one plugin, paths may overlap and a path may have several methods. `/*` takes only what is left. */
function clashes(one: PluginRoute, other: PluginRoute): boolean {
  if ((one.path === '/*') !== (other.path === '/*')) return false;
  return one.owner === other.owner
    ? one.path === other.path && one.method === other.method
    : takesPath(one.path, other.path) || takesPath(other.path, one.path);
}

export function roleOf<Kind extends Role['kind']>(
  target: Class,
  kind: Kind,
  decorator: string,
): Role & { kind: Kind } {
  const role = ownMetadata(target)?.role;
  if (role?.kind !== kind)
    throw new Error(`${describeClass(target)} is listed under ${kind}s, but has no ${decorator}. Add it.`);
  return role as Role as Role & { kind: Kind };
}

export function checkRunnable(target: Class): void {
  if (typeof target.prototype.run !== 'function')
    throw new Error(`${describeClass(target)} has no run method. Add one.`);
}

function runnerOf(target: Class, resolve: Resolve): (...args: unknown[]) => never {
  checkRunnable(target);
  return (...args) => resolve(target as Class<{ run(...args: unknown[]): never }>).run(...args);
}
