import { canonicalToken } from '../authoring/host-services.js';
import 'reflect-metadata';
import type { Logger } from 'pino';
import { type DependencyContainer, container as root } from 'tsyringe';
import { type Class, type Resolve, type Token } from '../authoring/injection.js';
import type { Provider } from '../authoring/plugin.js';
import { describeThrown } from '../diagnostics/location.js';
import { within } from '../time/deadline.js';
import { dependenciesOf, describeClass, isService, nameOf } from './dependencies.js';

interface Instance {
  readonly token: Token;
  value: { init?: unknown; dispose?: unknown } | undefined;
}

/** The services of the host, or of one plugin: a tsyringe container, checked before use, with a lifecycle. */
export class Container {
  /** The tokens that something has asked for. */
  readonly used = new Set<Token>();
  private readonly di: DependencyContainer;
  private readonly providers = new Map<Token, Provider>();
  private readonly declared = new Set<Token>();
  /** Dependencies first. */
  private readonly verified = new Set<Token>();
  private readonly instances: Instance[] = [];
  private readonly values = new Set<unknown>();
  private readonly making: Token[] = [];
  private started = 0;
  private serving = false;

  constructor(
    private readonly log: Logger,
    private readonly parent?: Container,
  ) {
    this.di = (parent?.di ?? root).createChildContainer();
  }

  provide(provider: Provider | Class): void {
    const full = typeof provider === 'function' ? { token: provider, useClass: provider } : provider;
    const token = canonicalToken(full.token);
    this.declared.add(token);
    this.register(token, full);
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
  verifyProviders(): void {
    for (const token of this.declared) this.verify(token, []);
  }

  resolve: Resolve = <T>(wanted: Token<T>): T => {
    const token = canonicalToken(wanted) as Class<T>;
    if (!this.di.isRegistered(token)) {
      if (this.serving && isService(token) && token.prototype.init) {
        throw new Error(
          `${describeClass(token)} was never started, as nothing injects it. List it in providers.`,
        );
      }
      this.verify(token, this.making.slice(-1));
    }
    return this.di.resolve(token);
  };

  /** Makes every service and awaits its `init()`, dependencies first. */
  async start(timeoutMs: number): Promise<void> {
    for (const token of this.verified) {
      let current = token;
      const startNext = async () => {
        this.resolve(token);
        for (let next = this.instances[this.started]; next; next = this.instances[++this.started]) {
          current = next.token;
          if (next.value instanceof Promise) {
            next.value = await next.value;
            this.values.add(next.value);
          }
          if (typeof next.value?.init === 'function') await next.value.init();
        }
      };
      await within(timeoutMs, startNext(), () => {
        throw new Error(`it took more than ${timeoutMs} ms. Make it quicker, or raise limits.loadMs.`);
      }).catch((error) => {
        throw new Error(`${nameOf(current)} failed to start: ${describeThrown(error)}`);
      });
    }
    this.serving = true;
  }

  /** Disposes of what was started, in reverse. One service's failure does not hold up the next. */
  async stop(timeoutMs: number): Promise<void> {
    const running = this.instances.splice(0).slice(0, this.serving ? undefined : this.started);
    for (const { token, value } of running.reverse()) {
      if (typeof value?.dispose !== 'function') continue;
      try {
        await within(timeoutMs, value.dispose(), () =>
          this.log.warn(`${nameOf(token)} was not disposed in time`),
        );
      } catch (err) {
        this.log.error({ err }, `${nameOf(token)} failed to dispose`);
      }
    }
  }

  private register(token: Token, provider: Provider): void {
    this.providers.set(token, provider);
    let instance: Instance | undefined;
    this.di.register(token as Class, {
      useFactory: () => {
        instance ??= this.make(token, provider);
        return instance.value;
      },
    });
  }

  private make(token: Token, provider: Provider): Instance {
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
      const instance = { token, value: value as Instance['value'] };
      // A factory may only pass on another service, which must not start twice.
      if (!this.holds(value)) this.instances.push(instance);
      this.values.add(value);
      return instance;
    } finally {
      this.making.pop();
    }
  }

  private holds(value: unknown): boolean {
    return this.values.has(value) || (this.parent?.holds(value) ?? false);
  }

  private verify(token: Token, dependents: readonly Token[]): void {
    if (dependents.length > 0) this.used.add(token);
    if (this.verified.has(token)) return;
    if (dependents.includes(token)) throw circular([...dependents, token]);
    if (!this.providers.has(token)) {
      if (this.parent?.declared.has(token)) return;
      if (!isService(token)) throw missing(token, dependents.at(-1));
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

function circular(chain: readonly Token[]): Error {
  return new Error(
    `Circular dependency: ${chain.map(nameOf).join(' → ')}. Move what they share into a service of its own.`,
  );
}

function missing(token: Token, dependent: Token | undefined): Error {
  const fix =
    typeof token === 'function'
      ? `Mark ${token.name} with @Service(), or add a provider for it.`
      : 'Add a provider for it.';
  return new Error(
    `${dependent ? describeClass(dependent) : 'The plugin'} needs ${nameOf(token)}, which nothing provides. ${fix}`,
  );
}
