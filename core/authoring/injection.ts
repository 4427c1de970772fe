import 'reflect-metadata';
import { inject as injectToken } from 'tsyringe';

// biome-ignore lint/suspicious/noExplicitAny: the only parameter type that every constructor satisfies
export type Class<T = unknown> = new (...args: any[]) => T;

/** What a dependency is known by. */
// biome-ignore lint/suspicious/noExplicitAny: as above
export type Token<T = unknown> = (abstract new (...args: any[]) => T) | string | symbol;

export type Resolve = <T>(token: Token<T>) => T;

/** Injects the plugin's checked options. */
export const OPTIONS: symbol = Symbol.for('flowforge.OPTIONS');

/** Injects the plugin's pino logger. */
export const LOGGER: symbol = Symbol.for('flowforge.LOGGER');

/** Injected to tell connected clients that something changed. */
export abstract class Notifier {
  /** Reaches the clients that subscribed to this URI. */
  abstract resourceUpdated(uri: string): void;
  abstract listChanged(list: 'tools' | 'prompts' | 'resources'): void;
}

const IS_NOTIFIER = Symbol.for('flowforge.Notifier');
Object.defineProperty(Notifier, IS_NOTIFIER, { value: true });

/** The same token for `Notifier`, whichever copy of this package a plugin took it from. */
export function canonicalToken<T>(token: Token<T>): Token<T> {
  return typeof token === 'function' && Object.hasOwn(token, IS_NOTIFIER) ? (Notifier as Token<T>) : token;
}

/** Says what a constructor parameter receives: a service, a provider's token, `OPTIONS` or `LOGGER`. */
export function inject(token: Token): ParameterDecorator {
  return injectToken(token as Class);
}
