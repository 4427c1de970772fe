// The types and tokens of dependency injection.
import { tsyringe } from './tsyringe.js';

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

/**
 * Says what a constructor parameter receives: a service, a provider's token, `OPTIONS` or `LOGGER`. With `optional`,
 * it receives `undefined` if nothing provides or exports the token.
 */
export function inject(token: Token, options?: { readonly optional?: boolean }): ParameterDecorator {
  return tsyringe.inject(token as Class, { isOptional: options?.optional });
}
