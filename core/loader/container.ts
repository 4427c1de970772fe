import type { Logger } from 'pino';
import type { DependencyContainer } from 'tsyringe';
import { canonicalToken } from '../authoring/host-services.js';
import type { Class, Resolve, Token } from '../authoring/injection.js';
import type { Provider } from '../authoring/plugin.js';
import { tsyringe } from '../authoring/tsyringe.js';
import { describeThrown } from '../diagnostics/location.js';
import { within } from '../time/deadline.js';
import { circular, dependenciesOf, describeClass, isService, missing, nameOf } from './dependencies.js';
import { Services } from './services.js';

/** The services of the host, or of one plugin: a tsyringe container that is checked before anything is made. */
export class Container {
  /** The tokens that something has asked for. */
  readonly used = new Set<Token>();
  /** The tokens that were given a provider. Any other service is here only because something injects it. */
  readonly declared = new Set<Token>();
  readonly services: Services;
  private readonly di: DependencyContainer;
  private readonly providers = new Map<Token, Provider>();
  /** By token: the container of the plugin that exports it. */
  private readonly lenders = new Map<Token, () => Container>();
  /** Dependencies first. */
  private readonly verified = new Set<Token>();
  private readonly making: Token[] = [];
  private serving = false;

  constructor(
    log: Logger,
    private readonly parent?: Container,
  ) {
    this.di = (parent?.di ?? tsyringe.container).createChildContainer();
    this.services = new Services(log);
  }

  provide(provider: Provider | Class): void {
    const full = typeof provider === 'function' ? { token: provider, useClass: provider } : provider;
    const token = canonicalToken(full.token);
    this.declared.add(token);
    this.lenders.delete(token);
    this.register(token, full);
  }

  /** Takes a service from another plugin, which starts and stops it. */
  borrow(token: Token, lender: () => Container): void {
    this.lenders.set(token, lender);
    this.di.register(token as Class, { useFactory: () => lender().resolve(token) });
  }

  /** Adds a class that gets a fresh instance each time. Throws if it could not be constructed. */
  addTransient(target: Class): void {
    const dependencies = dependenciesOf(target);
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
    if (!this.di.isRegistered(token)) this.verify(token, this.making.slice(-1));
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
      return (this.lenders.get(token)?.() ?? this.parent)?.startWithDependencies(token, timeoutMs);
    for (const dependency of 'useClass' in provider ? dependenciesOf(provider.useClass) : [])
      await this.startWithDependencies(dependency, timeoutMs);
    await this.startOne(token, timeoutMs);
  }

  private async startOne(token: Token, timeoutMs: number): Promise<void> {
    const start = async () => {
      if (this.services.isStopped) throw new Error('the host is stopping.');
      this.resolve(token);
      // A factory may have asked for services that nothing else has started.
      for (const other of this.others()) await other.services.initialize();
      await this.services.initialize();
    };
    await within(timeoutMs, start(), () => {
      throw new Error(`it took more than ${timeoutMs} ms. Make it quicker, or raise limits.loadMs.`);
    }).catch((cause) => {
      const culprit = this.services.abandonStart() ?? token;
      throw new Error(`${nameOf(culprit)} failed to start: ${describeThrown(cause)}`, { cause });
    });
  }

  private others(): Container[] {
    return [...(this.parent ? [this.parent] : []), ...[...this.lenders.values()].map((lender) => lender())];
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
    if (this.making.includes(token)) throw circular([...this.making, token]);
    this.making.push(token);
    try {
      const value =
        'useValue' in provider
          ? provider.useValue
          : 'useFactory' in provider
            ? provider.useFactory(this.resolve)
            : new provider.useClass(
                ...dependenciesOf(provider.useClass).map((dependency) => this.resolve(dependency)),
              );
      // A factory may only pass on another service, which must not start twice.
      const isHeld = [this, ...this.others()].some(({ services }) => services.holds(value));
      return isHeld ? { value } : this.services.add(token, value);
    } finally {
      this.making.pop();
    }
  }

  private verify(token: Token, dependents: readonly Token[]): void {
    if (dependents.length > 0) this.used.add(token);
    if (this.verified.has(token) || this.lenders.has(token)) return;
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
      for (const dependency of dependenciesOf(provider.useClass))
        this.verify(dependency, [...dependents, token]);
    }
    this.verified.add(token);
  }
}
