import type { Context } from './context.js';
import type { Runnable } from './decorators.js';
import type { Class, Resolve, Token } from './injection.js';
import type { Annotations } from './metadata.js';
import type { Schema } from './schema.js';

/** One instance, with a service's lifecycle: its `init()` and `dispose()` are called if it has them. */
export type Provider =
  | { readonly token: Token; readonly useValue: unknown }
  | { readonly token: Token; readonly useClass: Class }
  | { readonly token: Token; readonly useFactory: (resolve: Resolve) => unknown };

export interface Call {
  readonly kind: 'tool' | 'prompt' | 'resource';
  readonly name: string;
  readonly plugin: string;
  readonly annotations: Annotations;
  /** The checked arguments, by their names on the wire. */
  readonly args: Readonly<Record<string, unknown>>;
  readonly ctx: Context;
}

/** `next()` gives what `run` returned, or rejects with what it threw. */
export type Middleware = (call: Call, next: () => Promise<unknown>) => unknown;

export interface Plugin {
  readonly name: string;
  readonly version?: string;
  /** The semver range of flowforge-mcp that the plugin works with. */
  readonly requires?: string;
  /** Added to the instructions that the server gives the model. */
  readonly instructions?: string;
  /** Checks the `options` of the plugin's entry in the config. `@inject(OPTIONS)` gives the result. */
  readonly options?: Schema;
  /** A bare class is short for `{ token: Class, useClass: Class }`. */
  readonly providers?: readonly (Provider | Class)[];
  readonly tools?: readonly Class<Runnable>[];
  readonly prompts?: readonly Class<Runnable>[];
  readonly resources?: readonly Class<Runnable>[];
  readonly middleware?: readonly Middleware[];
}

const PLUGIN = Symbol.for('flowforge.plugin');

export function definePlugin(plugin: Plugin): Plugin {
  return Object.assign({ [PLUGIN]: true }, plugin);
}

export function isPlugin(value: unknown): value is Plugin {
  return typeof value === 'object' && value !== null && PLUGIN in value;
}
