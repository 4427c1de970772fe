import { isToolError } from '../authoring/errors.js';
import type { Config } from '../config/schema.js';
import { type Caller, hasScopes } from '../model/caller.js';
import type { CallerInfo } from '../model/context.js';
import { type Entry, type Listing, rememberedOf } from '../model/entry.js';
import { sharedFrozenCopy } from '../model/frozen.js';
import type { Hooks, Joined, PluginHook, Redirect } from '../model/hooks.js';
import { isObject, type JsonObject, preview } from '../model/json.js';
import { CODES, Failure } from '../model/outcome.js';
import { isWithheldByHook, type ListName, type Snapshot, type Target } from '../model/snapshot.js';
import { withTokenParameter } from '../registry/token-parameter.js';
import { asArguments } from './plugin-arguments.js';

const SEARCH_TOOL = 'find_tools';

/** The plugins that have been told that a meta tool hides one of theirs. */
const warnedOf = new WeakSet<Entry['owner']>();

/** For each `CallerInfo` that a hook was given: the snapshot and the caller that it stands for. */
export const hookRequests: WeakMap<CallerInfo, { snapshot: HookedSnapshot; caller: Caller | undefined }> =
  new WeakMap();

/** The snapshot itself, unless a hook or a meta tool changes what requests see of it. */
export function withHooks(
  snapshot: Snapshot,
  { hooks, metaTools, guards }: Joined,
  { limits, tools }: Pick<Config, 'limits' | 'tools'>,
  profile: string | undefined,
): Snapshot {
  const isPlain = hooks.listTools.length + hooks.redirect.length + metaTools.length === 0;
  // A read-only meta tool passes on the question of a nested call that a guard asks about.
  const mayAsk = guards.some(({ asks }) => asks);
  const served = tools.confirmByToken ? metaTools.map((tool) => withTokenParameter(tool, mayAsk)) : metaTools;
  return isPlain ? snapshot : new HookedSnapshot(snapshot, hooks, served, limits.depth, profile);
}

/** The registry's snapshot as requests see it: with the meta tools, and through the `listTools` and `redirect` hooks. */
export class HookedSnapshot implements Snapshot {
  readonly metaTools: ReadonlyMap<unknown, Entry>;
  private readonly withheldMetaTools: ReadonlySet<string>;
  private readonly withMetaTools = new WeakMap<readonly Listing[], Map<string, readonly Listing[]>>();

  constructor(
    private readonly base: Snapshot,
    private readonly hooks: Hooks,
    metaTools: readonly Entry[],
    private readonly depth: number,
    private readonly profile: string | undefined,
  ) {
    const withheld = metaTools.filter((tool) => isWithheldByHook(base, tool));
    const served = metaTools.filter(
      (tool) =>
        !withheld.includes(tool) && base.servedPlugins.some(({ plugin }) => plugin === tool.owner.name),
    );
    this.withheldMetaTools = new Set(withheld.map(({ listing }) => listing.name));
    this.metaTools = new Map(served.map((tool) => [tool.listing.name, tool]));
    for (const { listing, owner } of served) {
      const hidden = base.get('tool', listing.name)?.owner;
      if (!hidden || warnedOf.has(hidden)) continue;
      warnedOf.add(hidden);
      hidden.log.warn(
        `Its tool ${listing.name} is not listed, since the plugin "${owner.name}" has one of that name. Give it a prefix, or rename it in overrides.`,
      );
    }
  }

  get servedPlugins(): Snapshot['servedPlugins'] {
    return this.base.servedPlugins;
  }

  get scopes(): Snapshot['scopes'] {
    return this.base.scopes;
  }

  get hasApps(): boolean {
    return this.base.hasApps;
  }

  get hasAudiences(): boolean {
    return this.base.hasAudiences;
  }

  get unnarrowed(): Snapshot {
    return this.base.unnarrowed;
  }

  get isNarrowed(): boolean {
    return this.base.isNarrowed;
  }

  readonly selectedFor: Snapshot['selectedFor'] = (caller) => this.base.selectedFor(caller);

  readonly get: Snapshot['get'] = (kind, key) =>
    (kind === 'tool' && this.metaTools.get(key)) || this.base.get(kind, key);

  readonly instructions: Snapshot['instructions'] = (caller) => this.base.instructions(caller);

  readonly allows: Snapshot['allows'] = (caller, entry) =>
    entry.isMeta ? hasScopes(caller, entry.scopes) : this.base.allows(caller, entry);

  list(name: ListName, caller: Caller | undefined): readonly Listing[] {
    const listed = this.base.list(name, caller);
    return name === 'tools' ? this.throughHooks(this.addMetaTools(listed, caller), caller, true) : listed;
  }

  /** What `Catalog.list` gives. */
  callableTools(caller: Caller | undefined): readonly Listing[] {
    return this.throughHooks(this.base.list('tools', caller), caller, false);
  }

  /**
   * What the caller can learn of, in its list or through a meta tool. A plugin with meta tools shortens a client's
   * list only to offer the rest in another way, so its hooks do not count there.
   */
  discoverableTools(caller: Caller | undefined): readonly Listing[] {
    const offering = new Set([...this.metaTools.values()].map(({ owner }) => owner));
    const hooks = this.hooks.listTools.filter(({ owner }) => !offering.has(owner));
    return this.throughHooks(this.addMetaTools(this.callableTools(caller), caller), caller, true, hooks);
  }

  find(method: string, params: JsonObject, caller: Caller | undefined): Target | Failure {
    const { name } = params;
    if (method !== 'tools/call' || typeof name !== 'string') return this.base.find(method, params, caller);
    const args = isObject(params.arguments) ? params.arguments : {};
    const entry = this.metaTools.get(name);
    return (
      this.redirect({ name, args }, this.hooks.redirect, caller) ??
      (entry ? { entry, args } : this.withSearchAdvice(this.base.find(method, params, caller), name))
    );
  }

  /** Under search, a client's list does not have the names. */
  private withSearchAdvice(found: Target | Failure, name: string): Target | Failure {
    if (!(found instanceof Failure && found.kind === 'not_found' && this.metaTools.has(SEARCH_TOOL)))
      return found;
    const message = `Unknown tool ${preview(name)}. Search with ${SEARCH_TOOL} to see the names.`;
    return new Failure(found.kind, message, found.details);
  }

  /** Where the first of these hooks that redirects a call leads. The others may then redirect it again. */
  private redirect(
    call: Pick<Redirect, 'name' | 'args'>,
    hooks: Hooks['redirect'],
    caller: Caller | undefined,
  ): Target | Failure | undefined {
    // A meta tool may be only a name for a redirect.
    if (this.withheldMetaTools.has(call.name)) return undefined;
    for (const hook of hooks) {
      let refusedAs: [Failure['kind'], string?] = ['invalid_arguments'];
      try {
        const redirect = hook.run(this.request(caller, { ...call }));
        if (!redirect) continue;
        const { name } = redirect;
        if (typeof name !== 'string')
          throw new TypeError('A redirect hook must return { name, args } at once.');
        const args = asArguments(name, redirect.args, this.depth);
        if (args instanceof Failure) return args;
        const others = hooks.filter((other) => other !== hook);
        const target =
          this.redirect({ name, args }, others, caller) ?? this.targetOf(hook, { name, args }, caller);
        if (target instanceof Failure && target.kind !== 'not_found') return target;
        const tool = target instanceof Failure ? undefined : target.entry;
        refusedAs = [tool ? 'invalid_arguments' : 'not_found', name];
        // A caller who lacks the tool's scopes is refused for that, and learns nothing about the tool.
        // A remembered tool is checked at the lookup that follows its refresh.
        if (!tool || (this.allows(caller, tool) && !rememberedOf(tool)))
          redirect.check?.(tool && sharedFrozenCopy(tool.listing));
        return target;
      } catch (thrown) {
        return refusal(hook, thrown, ...refusedAs);
      }
    }
    return undefined;
  }

  /** An ordinary tool, or else another plugin's meta tool. A plugin's own may be only a name for its redirect. */
  private targetOf(
    { owner }: PluginHook<'redirect'>,
    { name, args }: { name: string; args: JsonObject },
    caller: Caller | undefined,
  ): Target | Failure {
    const found = this.base.find('tools/call', { name, arguments: args }, caller);
    const entry = this.metaTools.get(name);
    return (found instanceof Failure || found.isStandIn) && entry && entry.owner !== owner
      ? { entry, args }
      : found;
  }

  /** Callers who get the same tools get the same array, so that its JSON is made once. */
  private addMetaTools(listed: readonly Listing[], caller: Caller | undefined): readonly Listing[] {
    const own = [...this.metaTools.values()].filter((tool) => this.allows(caller, tool));
    const key = own.map(({ listing }) => listing.name).join();
    const known = this.withMetaTools.get(listed) ?? new Map<string, readonly Listing[]>();
    const all = known.get(key) ?? [
      ...listed.filter(({ name }) => !this.metaTools.has(name)),
      ...own.map(({ listing }) => listing),
    ];
    this.withMetaTools.set(listed, known.set(key, all));
    return all;
  }

  private throughHooks(
    listed: readonly Listing[],
    caller: Caller | undefined,
    isForClient: boolean,
    hooks = this.hooks.listTools,
  ) {
    let tools = listed;
    for (const { run, owner, className } of hooks) {
      try {
        // Other callers get the same listings, so a hook must not be able to change them.
        tools =
          run(
            sharedFrozenCopy(tools),
            this.request(caller, { isForClient, metaTools: [...this.metaTools.keys()] as string[] }),
          ) ?? tools;
        if (!Array.isArray(tools)) throw new TypeError('A listTools hook must return an array at once.');
      } catch (err) {
        owner.log.error({ err }, `${className} failed, so no tools are listed`);
        return [];
      }
    }
    return tools;
  }

  private request<Fields extends object>(caller: Caller | undefined, fields: Fields): Fields & CallerInfo {
    const request = Object.assign(fields, {
      callerId: caller?.id,
      tokenInfo: caller?.tokenInfo,
      profile: this.profile,
    });
    hookRequests.set(request, { snapshot: this, caller });
    return request;
  }
}

function refusal(
  { owner, className }: PluginHook<'redirect'>,
  thrown: unknown,
  kind: Failure['kind'],
  asked?: string,
): Failure {
  const details = { code: CODES.invalidParams, isForModel: true, asked };
  if (isToolError(thrown))
    return new Failure(kind, owner.secrets?.mask(thrown.message) ?? thrown.message, details);
  owner.log.error({ err: thrown }, `${className} failed`);
  const message = `The call was not run: a hook of the plugin "${owner.name}" failed. The server's log has the cause.`;
  return new Failure('internal_error', message, details);
}
