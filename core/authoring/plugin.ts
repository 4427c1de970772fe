// `definePlugin`, and what a plugin may declare.
import type { Middleware } from '../model/entry.js';
import type { ToolGuard } from '../model/hooks.js';
import type { Schema } from '../model/schema.js';
import type { Runnable } from './decorators.js';
import type { PromptDefinition, ResourceDefinition, ToolDefinition } from './definitions.js';
import type { Class, Resolve, Token } from './injection.js';

/** One instance, with a service's lifecycle: its `init()` and `dispose()` are called if it has them. */
export type Provider =
  | { readonly token: Token; readonly useValue: unknown }
  | { readonly token: Token; readonly useClass: Class }
  | { readonly token: Token; readonly useFactory: (resolve: Resolve) => unknown };

export interface Plugin {
  readonly name: string;
  readonly version?: string;
  /** The semver range of flowforge-mcp that the plugin works with. */
  readonly requires?: string;
  /** What it is for, in a sentence. Search tells the model, and without it uses the start of `instructions`. */
  readonly description?: string;
  /** Added to the instructions that the server gives the model. */
  readonly instructions?: string;
  /** Checks the `options` of the plugin's entry in the config. `@inject(OPTIONS)` gives the result. */
  readonly options?: Schema;
  /**
   * The options that it passes to `Credentials.fill`, by name or dotted path. `${user:…}` or `${caller:…}` in any other
   * stops startup. Default: all, if it injects `Credentials`.
   */
  readonly personalOptions?: readonly string[];
  /** A bare class is short for `{ token: Class, useClass: Class }`. */
  readonly providers?: readonly (Provider | Class)[];
  readonly tools?: readonly (Class<Runnable> | ToolDefinition)[];
  readonly prompts?: readonly (Class<Runnable> | PromptDefinition)[];
  readonly resources?: readonly (Class<Runnable> | ResourceDefinition)[];
  /** Classes with `@Hook`. A plugin that has any is always required. */
  readonly hooks?: readonly Class[];
  /** Classes with `@Route`. */
  readonly routes?: readonly Class[];
  /** Classes with `@Command`. */
  readonly commands?: readonly Class[];
  /**
   * Tools that work on other tools, as `find_tools` does. Filters, `unscoped`, consent and the lock skip them, but
   * never their nested calls. They keep their names, and are not in `Catalog.list`.
   */
  readonly metaTools?: readonly (Class<Runnable> | ToolDefinition)[];
  /**
   * Gets the checked options, and gives the globs in them that protect tools. The host reports one that matches no
   * tool, and withholds the tools that it was probably meant for.
   */
  guards?(options: never): readonly ToolGuard[];
  /** Gets the checked options, and gives those of its hooks and routes that they leave unused. The host leaves them out. */
  unused?(options: never): readonly Class[];
  /** Services that publish entries through `Publisher`. `check`, `list` and `lock` start them too. */
  readonly sources?: readonly Class[];
  /**
   * What it publishes was written by others, as a mounted server's tools are. Its entry in the config then
   * defaults to the `essential` preset, `required: false` and its name as the prefix, and names are mended.
   */
  readonly foreign?: boolean;
  /** With `false`, its `health()` fails `/ready` only if its entry says `required: true`. For a server that all replicas share. */
  readonly readiness?: boolean;
  /** Services that plugins which name this one in `dependsOn` may inject. They get this plugin's instance. */
  readonly exports?: readonly Token[];
  /** The names of the plugins whose `exports` it injects. They start before it, and stop after it. */
  readonly dependsOn?: readonly string[];
  /** As `dependsOn`, for plugins that the config may lack. Inject their `exports` with `{ optional: true }`. */
  readonly optionalDependsOn?: readonly string[];
  readonly middleware?: readonly Middleware[];
}

/** The names of all the plugins whose `exports` it may inject. */
export function dependencyNames(plugin: Partial<Plugin> | undefined): string[] {
  return [...(plugin?.dependsOn ?? []), ...(plugin?.optionalDependsOn ?? [])];
}

const PLUGIN = Symbol.for('flowforge.plugin');

export function definePlugin(plugin: Plugin): Plugin {
  return Object.assign({ [PLUGIN]: true }, plugin);
}

export function isPlugin(value: unknown): value is Plugin {
  return typeof value === 'object' && value !== null && PLUGIN in value;
}
