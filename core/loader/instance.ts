// One running copy of a plugin: its DI container, and all that is bound to that container.

import { Credentials } from '../authoring/credentials.js';
import { isDefinition } from '../authoring/definitions.js';
import { Reporter } from '../authoring/host-control.js';
import { canonicalToken, type Publication, Publisher, Setup } from '../authoring/host-services.js';
import { type Class, LOGGER, OPTIONS, type Token } from '../authoring/injection.js';
import type { Provider } from '../authoring/plugin.js';
import type { CommandContext } from '../model/commands.js';
import type { Entry, Kind } from '../model/entry.js';
import type { Extensions, HookName } from '../model/hooks.js';
import { maskingLog } from '../secrets/log.js';
import { Secrets } from '../secrets/secrets.js';
import { WorkCounter, within } from '../time/deadline.js';
import type { EntryContext } from './build-entry.js';
import { classEntry } from './class-entry.js';
import { commandOf, type PluginCommand } from './commands.js';
import { Container } from './container.js';
import { PluginCredentials } from './credentials.js';
import { definitionEntry } from './definition-entry.js';
import { errorsInMetaTools, hookOf, routeOf } from './extensions.js';
import type { Environment, InstanceSpec } from './instance-spec.js';
import { keptMembers, type Member, nameOf, type Published, readPublication } from './members.js';
import { PluginReport } from './plugin-report.js';
import { PluginSecrets } from './plugin-secrets.js';
import { ToolSelection } from './tool-selection.js';

const NOTHING: Published = { entries: [], toolNames: new Set(), withheld: [] };

/** One plugin with one set of options: its entries and its services. */
export class PluginInstance {
  readonly declared: Entry[] = [];
  readonly extensions: Extensions;
  readonly commands: readonly PluginCommand[];
  /** Mistakes in its classes, definitions and providers. Any of them keeps it from being served. */
  readonly failures = new Set<string>();
  /** Called after each publish. */
  readonly listeners = new Set<() => void>();
  published = NOTHING;
  /** As `Setup.hiddenHeaders`. A reload may change `auth` and leave this instance running. */
  hiddenHeaders: readonly string[];
  container: Container;
  /** Settles when the last `stop` has ended, and so has any start that it interrupted. */
  stopping: Promise<void> | undefined;
  /** Its calls that are running, whichever load of the config they began on. */
  readonly calls: WorkCounter = new WorkCounter();
  readonly secrets: PluginSecrets;
  readonly report: PluginReport;
  readonly credentials: PluginCredentials;
  readonly entryContext: EntryContext;
  private readonly ownServices: readonly Provider[];
  private readonly selection: ToolSelection;
  /** Without those that the options leave unused. */
  private readonly used: { readonly hooks: readonly Class[]; readonly routes: readonly Class[] };
  private entries = new WeakMap<Member, Entry>();
  private lifetime = new AbortController();
  private starting: Promise<void> | undefined;

  constructor(
    readonly spec: InstanceSpec,
    private readonly environment: Environment,
    readonly shared: Container,
    /** The plugins that its `dependsOn` names. */
    private readonly dependencies: readonly PluginInstance[],
  ) {
    const { definition, options, setup, filter } = spec;
    this.hiddenHeaders = setup.hiddenHeaders;
    this.secrets = new PluginSecrets(options, definition.foreign === true);
    this.report = new PluginReport(this.secrets.unlogged);
    this.credentials = new PluginCredentials(setup.name, options, spec.literals, environment.credentials);
    const log = this.secrets.masking(environment.log.child({ plugin: setup.name }));
    const { unsent: secrets, unlogged } = this.secrets;
    const { middleware = [] } = definition;
    const remembered = () => this.published.remembered;
    const owner = { name: setup.name, log, secrets, unlogged, middleware, remembered, calls: this.calls };
    this.entryContext = {
      owner,
      isForeign: definition.foreign,
      resolve: (token) => this.container.resolve(token),
    };
    this.selection = new ToolSelection(filter, definition.tools?.map(nameOf) ?? []);
    const unused = this.attempt(() => definition.unused?.(options as never));
    const used = (list?: readonly Class[]) => (list ?? []).filter((target) => !unused?.includes(target));
    this.used = { hooks: used(definition.hooks), routes: used(definition.routes) };
    this.extensions = this.readExtensions();
    this.commands = (definition.commands ?? []).flatMap(
      (target) => this.attempt(() => commandOf(target, setup.name)) ?? [],
    );
    this.ownServices = environment.pluginServices?.(setup.name) ?? [];
    this.container = this.createContainer();
    for (const [kind, member] of keptMembers(definition, this.selection)) {
      this.attempt(() => this.declared.push(this.toEntry(kind, member, false)));
    }
  }

  /** The tools that the operator's filter has dropped. */
  get dropped(): ReadonlySet<string> {
    return this.selection.dropped;
  }

  /** A factory's use of the service shows only once it runs, so `personalOptions` counts too. */
  get usesCredentials(): boolean {
    return this.container.used.has(Credentials) || this.spec.definition.personalOptions !== undefined;
  }

  get hasPublished(): boolean {
    return this.published !== NOTHING;
  }

  /** Starts every service, or only the sources and what they inject. After a failure it can be started again. */
  start(which: 'all' | 'sources'): Promise<void> {
    if (this.starting) return this.starting;
    const starting = this.startServices(which).catch(async (error) => {
      await this.dispose(Math.min(3000, this.spec.setup.limits.loadMs));
      if (this.starting === starting) this.starting = undefined;
      this.report.error(error.message);
      throw Object.assign(error, { message: this.secrets.unlogged.mask(error.message) });
    });
    this.starting = starting;
    return starting;
  }

  /** After `start('sources')`: also starts the hooks of one kind, and what they inject. */
  async startHooks(name: HookName): Promise<void> {
    const { setup } = this.spec;
    for (const target of this.used.hooks) {
      if (hookOf(target, this.entryContext).name !== name) continue;
      await this.container.startWithDependencies(target, setup.limits.loadMs).catch((error) => {
        throw new Error(this.secrets.unlogged.mask(error.message));
      });
    }
  }

  /** Starts one command and what it injects, and runs it. A host that serves never constructs a command. */
  async runCommand(target: Class, ctx: CommandContext): Promise<unknown> {
    this.container.provide(target);
    await this.container.startWithDependencies(target, this.spec.setup.limits.loadMs);
    return this.container.resolve(target as Class<{ run(ctx: CommandContext): unknown }>).run(ctx);
  }

  /** Why it cannot work, or `undefined` if it can. */
  async health(): Promise<string | undefined> {
    const reason = await this.container.services.health();
    return reason && this.secrets.unlogged.mask(reason);
  }

  /** Stops it, even while it starts, so that `start` begins anew. */
  stop(disposeMs: number): Promise<void> {
    const [disposed, starting] = [this.dispose(disposeMs), this.starting];
    this.starting = undefined;
    // The second time is for a start that had yet to construct anything.
    this.stopping = Promise.allSettled([this.stopping, disposed, starting]).then(() =>
      this.dispose(disposeMs),
    );
    return disposed;
  }

  private async dispose(disposeMs: number): Promise<void> {
    this.lifetime.abort();
    // A plugin with an `audit` hook may have lines left to write, so it gets as long as an audit sink.
    const audits = this.extensions.hooks.some(({ name }) => name === 'audit');
    await this.container.services.stop(Math.max(disposeMs, audits ? this.spec.setup.limits.shutdownMs : 0));
  }

  private async startServices(which: 'all' | 'sources'): Promise<void> {
    const { stopping } = this;
    if (stopping) await stopping;
    if (this.stopping !== stopping) return;
    if (this.lifetime.signal.aborted) {
      this.lifetime = new AbortController();
      this.entries = new WeakMap();
      this.published = NOTHING;
      this.container = this.createContainer();
    }
    const { definition, setup } = this.spec;
    if (which === 'all') return this.container.start(setup.limits.loadMs);
    for (const source of definition.sources ?? [])
      await this.container.startWithDependencies(source, setup.limits.loadMs);
    if ((this.environment.startMode ?? 'fresh') !== 'fresh') return;
    // A source should not have remembered at all, but `check` and `lock` do not rely on that.
    await within(setup.limits.loadMs, this.published.remembered?.refresh(this.lifetime.signal), () => {});
    if (this.published.remembered) throw new Error('Its source has published only a remembered listing.');
  }

  private readExtensions(): Extensions {
    const { metaTools = [] } = this.spec.definition;
    const guarded = <T extends Pick<Entry, 'scopes'>>(one: T) => ({
      ...one,
      scopes: [...new Set([...this.spec.scopes, ...one.scopes])],
    });
    const tools = metaTools.flatMap(
      (member) => this.attempt(() => this.toEntry('tool', member, false)) ?? [],
    );
    for (const error of errorsInMetaTools(tools)) this.failures.add(error);
    return {
      hooks: this.used.hooks.flatMap((target) => this.attempt(() => hookOf(target, this.entryContext)) ?? []),
      routes: this.used.routes
        .flatMap((target) => this.attempt(() => routeOf(target, this.entryContext)) ?? [])
        .map(guarded),
      metaTools: tools.map((tool) => guarded({ ...tool, isMeta: true })),
      guards: this.attempt(() => this.spec.definition.guards?.(this.spec.options as never)) ?? [],
    };
  }

  private createContainer(): Container {
    const { definition, options, setup } = this.spec;
    const { overrides = [] } = this.environment;
    const log = maskingLog(this.entryContext.owner.log, () => this.credentials.recent.secrets);
    const { signal } = this.lifetime;
    const container = new Container(log, this.shared);
    const isOverridden = (token: Token) => overrides.some((override) => tokenOf(override) === token);
    for (const dependency of this.dependencies) {
      for (const token of dependency.spec.definition.exports ?? []) {
        if (!isOverridden(token)) container.importService(token, () => dependency.container);
      }
    }
    const publisher: Publisher = { publish: (publication) => signal.aborted || this.publish(publication) };
    const hiddenNow = () => this.hiddenHeaders;
    for (const provider of [
      { token: OPTIONS, useValue: options },
      { token: LOGGER, useValue: log },
      { token: Credentials, useValue: this.credentials },
      { token: Reporter, useValue: this.report },
      { token: Secrets, useValue: this.secrets.unsent },
      {
        token: Setup,
        useValue: {
          ...setup,
          isServing: !this.environment.isSurvey,
          startMode: this.environment.startMode ?? 'fresh',
          transport: this.environment.transport,
          get hiddenHeaders() {
            return hiddenNow();
          },
          signal,
          keeps: (tool) => this.selection.ask(tool),
        } satisfies Setup,
      },
      ...this.ownServices,
      ...(definition.sources ? [{ token: Publisher, useValue: publisher }, ...definition.sources] : []),
      ...this.used.hooks,
      ...this.used.routes,
      ...(definition.providers ?? []),
    ]) {
      if (isOverridden(tokenOf(provider))) container.used.add(tokenOf(provider));
      else container.provide(provider);
    }
    this.attempt(() => container.verifyProviders(definition.exports));
    const members = [...keptMembers(definition, this.selection)].map(([, member]) => member);
    for (const member of [...members, ...(definition.metaTools ?? []), ...(definition.commands ?? [])]) {
      if (!isDefinition(member)) this.attempt(() => container.addTransient(member));
    }
    return container;
  }

  private publish(publication: Publication): void {
    this.published = readPublication(publication, this.selection, (kind, member) => {
      const entry = this.entries.get(member) ?? this.toEntry(kind, member, true);
      this.entries.set(member, entry);
      return entry;
    });
    for (const listener of this.listeners) listener();
  }

  private toEntry(kind: Kind, member: Member, isPublished: boolean): Entry {
    if (isDefinition(member)) {
      // Drop the source location: it would point at the plugin that relays the definition, not at its author.
      const definition = isPublished && this.spec.definition.foreign ? { ...member, trace: {} } : member;
      return definitionEntry(kind, definition, this.entryContext, isPublished ? 'source' : 'definition');
    }
    if (typeof member !== 'function')
      throw new Error(
        'It is no class or definition. Make it with defineTool, definePrompt or defineResource.',
      );
    if (isPublished) this.container.addTransient(member);
    return classEntry(kind, member, this.entryContext, isPublished ? 'source' : 'class');
  }

  /** Records what `step` throws and goes on, so that one start reports every class's mistake. */
  private attempt<T>(step: () => T): T | undefined {
    try {
      return step();
    } catch (error) {
      this.failures.add((error as Error).message);
      return undefined;
    }
  }
}

export function tokenOf(provider: Provider | Class): Token {
  return canonicalToken(typeof provider === 'function' ? provider : provider.token);
}
