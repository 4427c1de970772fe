import type { Logger } from 'pino';
import type { DependencyContainer } from 'tsyringe';
import { canonicalToken } from '../authoring/host-services.js';
import type { Class, Resolve, Token } from '../authoring/injection.js';
import type { Provider } from '../authoring/plugin.js';
import { tsyringe } from '../authoring/tsyringe.js';
import { describeThrown } from '../diagnostics/location.js';
import { within } from '../time/deadline.js';
import {
  ABSENT,
  circular,
  dependenciesOf,
  describeClass,
  isService,
  missing,
  nameOf,
} from './dependencies.js';
import { Services } from './services.js';

/** The DI container of the host or of one plugin. It wraps tsyringe, and verifies dependencies before constructing any. */
export class Container {
  /** The tokens that something has asked for. */
  readonly used = new Set<Token>();
  /** The tokens that were given a provider. Any other service is here only because something injects it. */
  readonly declared = new Set<Token>();
  readonly services: Services;
  private readonly di: DependencyContainer;
  private readonly providers = new Map<Token, Provider>();
  /** By token: the container of the plugin that exports it. */
  private readonly exporters = new Map<Token, () => Container>();
  /** The tokens whose dependencies are known to resolve, each after its dependencies. */
  private readonly verified = new Set<Token>();
  /** The tokens being constructed now, outermost first. */
  private readonly constructing: Token[] = [];
  private serving = false;

  constructor(
    log: Logger,
    private readonly parent?: Container,
  ) {
    this.di = (parent?.di ?? tsyringe.container).createChildContainer();
    this.services = new Services(log);
    this.di.register(ABSENT, { useFactory: () => undefined });
  }

  provide(provider: Provider | Class): void {
    const full = typeof provider === 'function' ? { token: provider, useClass: provider } : provider;
    const token = canonicalToken(full.token);
    this.declared.add(token);
    this.exporters.delete(token);
    this.register(token, full);
  }

  /** Resolves a token from the container of another plugin, which starts and stops that service. */
  importService(token: Token, exporter: () => Container): void {
    this.exporters.set(token, exporter);
    this.di.register(token as Class, { useFactory: () => exporter().resolve(token) });
  }

  /** Adds a class that gets a fresh instance each time. Throws if it could not be constructed. */
  addTransient(target: Class): void {
    const dependencies = dependenciesOf(target, this.isProvided);
    for (const token of dependencies) this.verify(token, [target]);
    this.di.register(target, {
      useFactory: (di) => new target(...dependencies.map((token) => di.resolve(token as Class))),
    });
  }

  /** Throws on a missing or circular dependency, without making anything. */
  verifyProviders(also: readonly Token[] = []): void {
    for (const token of [...this.declared, ...also]) this.verify(token, []);
  }

  /** Whether this container makes an instance of its own for the token. */
  makes(token: Token): boolean {
    return this.verified.has(token);
  }

  resolve: Resolve = <T>(wanted: Token<T>): T => {
    const token = canonicalToken(wanted) as Class<T>;
    if (!this.di.isRegistered(token)) this.verify(token, this.constructing.slice(-1));
    return this.di.resolve(token);
  };

  /** Makes every service and awaits its `init()`, dependencies first. */
  async start(timeoutMs: number): Promise<void> {
    for (const token of this.verified) await this.startOne(token, timeoutMs);
    this.serving = true;
  }

  /** Starts only this service and what it injects, in whichever container each of them is. */
  async startWithDependencies(token: Token, timeoutMs: number): Promise<void> {
    const provider = this.providers.get(token);
    if (!provider)
      return (this.exporters.get(token)?.() ?? this.parent)?.startWithDependencies(token, timeoutMs);
    for (const dependency of 'useClass' in provider ? dependenciesOf(provider.useClass, this.isProvided) : [])
      await this.startWithDependencies(dependency, timeoutMs);
    await this.startOne(token, timeoutMs);
  }

  private async startOne(token: Token, timeoutMs: number): Promise<void> {
    const start = async () => {
      if (this.services.isStopped) throw new Error('the host is stopping.');
      this.resolve(token);
      // A factory may have asked for services that nothing else has started.
      for (const other of this.reachable()) await other.services.initialize();
      await this.services.initialize();
    };
    await within(timeoutMs, start(), () => {
      throw new Error(`it took more than ${timeoutMs} ms. Make it quicker, or raise limits.loadMs.`);
    }).catch((cause) => {
      const failed = this.services.abandonStart() ?? token;
      throw new Error(`${nameOf(failed)} failed to start: ${describeThrown(cause)}`, { cause });
    });
  }

  private readonly isProvided = (token: Token): boolean =>
    this.declared.has(token) || this.exporters.has(token) || this.parent?.declared.has(token) === true;

  private reachable(): Container[] {
    return [
      ...(this.parent ? [this.parent] : []),
      ...[...this.exporters.values()].map((exporter) => exporter()),
    ];
  }

  private register(token: Token, provider: Provider): void {
    this.providers.set(token, provider);
    let made: { readonly value: unknown } | undefined;
    this.di.register(token as Class, {
      useFactory: () => {
        made ??= this.make(token, provider);
        return made.value;
      },
    });
  }

  private make(token: Token, provider: Provider): { readonly value: unknown } {
    if (this.constructing.includes(token)) throw circular([...this.constructing, token]);
    this.constructing.push(token);
    try {
      const value =
        'useValue' in provider
          ? provider.useValue
          : 'useFactory' in provider
            ? provider.useFactory(this.resolve)
            : new provider.useClass(
                ...dependenciesOf(provider.useClass, this.isProvided).map((dependency) =>
                  this.resolve(dependency),
                ),
              );
      // A factory may return an existing service as an alias, and that service must not start twice.
      const isHeld = [this, ...this.reachable()].some(({ services }) => services.holds(value));
      return isHeld ? { value } : this.services.add(token, value);
    } finally {
      this.constructing.pop();
    }
  }

  private verify(token: Token, dependents: readonly Token[]): void {
    if (token === ABSENT) return;
    if (dependents.length > 0) this.used.add(token);
    if (this.verified.has(token) || this.exporters.has(token)) return;
    if (dependents.includes(token)) throw circular([...dependents, token]);
    if (!this.providers.has(token)) {
      if (this.parent?.declared.has(token)) return;
      if (!isService(token)) throw missing(token, dependents.at(-1));
      if (this.serving && token.prototype.init) {
        throw new Error(
          `${describeClass(token)} was never started, as nothing injects it at startup. List it in providers.`,
        );
      }
      this.register(token, { token, useClass: token });
    }
    const provider = this.providers.get(token);
    if (provider && 'useClass' in provider) {
      for (const dependency of dependenciesOf(provider.useClass, this.isProvided))
        this.verify(dependency, [...dependents, token]);
    }
    this.verified.add(token);
  }
}
