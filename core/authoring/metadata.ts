// The decorators' options, and where they are kept on a class.
import type { CommandOptions } from '../model/commands.js';
import type { Context } from '../model/context.js';
import type { Annotations, Subscription } from '../model/entry.js';
import type { HookName } from '../model/hooks.js';
import type { Icon } from '../model/mcp.js';
import type { Schema } from '../model/schema.js';
import type { Scopes } from '../model/scopes.js';
import type { App } from './app.js';
import type { Class, Resolve } from './injection.js';
import type { RawReply } from './reply.js';

export interface Described {
  readonly name: string;
  readonly title?: string;
  readonly description?: string;
  /** A caller needs every one of these, and one of each `{ anyOf }`. They do not apply without authentication. */
  readonly scopes?: Scopes;
  readonly icons?: readonly Icon[];
  /** Listed as written. */
  readonly _meta?: Readonly<Record<string, unknown>>;
}

export interface ToolOptions extends Described {
  readonly description: string;
  /** Sent as written; the host adds none. */
  readonly annotations?: Annotations;
  /** Tools that a model could mistake for this one. Each must name the other in its description. */
  readonly siblings?: readonly string[];
  /** With this, every success must carry a structured value that passes it. */
  readonly output?: Schema;
  /** Overrides `limits.callMs`. */
  readonly timeoutMs?: number;
  /** With this, each report of progress starts the timeout afresh, until the call has run this long. */
  readonly maxTimeoutMs?: number;
  /**
   * Runs it as a task for clients that take one; `tasks.runMs` then replaces its timeouts. With `required`, other
   * clients are refused.
   */
  readonly task?: 'optional' | 'required';
  /** The task begins only at `ctx.startTask()`, so that `run` can first ask a question, or answer at once. */
  readonly deferTask?: boolean;
  /** A page that clients with MCP Apps show beside the result. */
  readonly app?: App;
  /** Groups that `list` adds up the cost of. Clients do not see them. */
  readonly tags?: readonly string[];
}

export type PromptOptions = Described;

export interface ResourceOptions extends Described {
  /** A fixed URI, or an RFC 6570 template in which each variable is a `@Param`. */
  readonly uri: string;
  readonly mimeType?: string;
  /** Called, and awaited, when a client subscribes. What it throws refuses the subscription. */
  readonly subscribe?: (subscription: Subscription & { readonly resolve: Resolve }) => unknown;
}

export interface RouteOptions {
  readonly method: 'GET' | 'POST' | 'PUT' | 'PATCH' | 'DELETE';
  /** Such as `/freeze`. `/files/*` takes `/files` and every path below it. */
  readonly path: string;
  /** A caller needs every one of these, and one of each `{ anyOf }`. They do not apply without authentication. */
  readonly scopes?: Scopes;
  /** Skips authentication, and nothing else. */
  readonly public?: boolean;
  /** It checks its callers' scopes itself, so `unscoped: deny` does not close it. */
  readonly anyCaller?: boolean;
  /** No page of another origin may use its path, with any method or route, even one that `http` allows. Links work. */
  readonly sameOrigin?: boolean;
  /** If nothing else has `/`, it redirects to the route with the highest `home`. `/account` has 1, and `/console` 2. */
  readonly home?: number;
}

export interface CompletionContext {
  /** The parameter that the user is filling in. */
  readonly name: string;
  /** The arguments that the user has already filled in. */
  readonly args: Readonly<Record<string, string>>;
  readonly resolve: Resolve;
  /** The same as a run has, except that it cannot ask questions. */
  readonly ctx: Context;
}

export type Completer = (
  typed: string,
  context: CompletionContext,
) => readonly string[] | RawReply | Promise<readonly string[] | RawReply>;

export interface ParamOptions {
  /** The name on the wire. Default: the property's. */
  readonly name?: string;
  /** Suggests values for a prompt's argument or a template's variable. */
  readonly complete?: Completer;
}

/** Where a decorator was written. The stack is only formatted if a message needs it. */
export interface Trace {
  readonly stack?: string;
}

export interface Field extends ParamOptions {
  readonly source: 'param' | 'header';
  readonly property: string;
  readonly schema: Schema;
  readonly description?: string;
  readonly trace: Trace;
}

export type Role =
  | { readonly kind: 'tool'; readonly options: ToolOptions }
  | { readonly kind: 'prompt'; readonly options: PromptOptions }
  | { readonly kind: 'resource'; readonly options: ResourceOptions }
  | { readonly kind: 'hook'; readonly name: HookName; readonly first?: boolean; readonly payloads?: boolean }
  | { readonly kind: 'route'; readonly options: RouteOptions }
  | { readonly kind: 'command'; readonly options: CommandOptions }
  | { readonly kind: 'service' };

export interface Metadata {
  role?: Role & { readonly trace: Trace };
  readonly fields: Field[];
}

const METADATA = Symbol.for('flowforge.metadata');

export function ownMetadata(target: unknown): Metadata | undefined {
  if (typeof target !== 'function' || !Object.hasOwn(target, METADATA)) return undefined;
  return Reflect.get(target, METADATA);
}

export function ensureMetadata(target: object): Metadata {
  if (!Object.hasOwn(target, METADATA)) Object.defineProperty(target, METADATA, { value: { fields: [] } });
  return Reflect.get(target, METADATA);
}

/** The class and its base classes, nearest first. */
export function lineage(target: Class): Class[] {
  const base = Object.getPrototypeOf(target);
  return base === Function.prototype ? [target] : [target, ...lineage(base)];
}

/** The class's decorated properties, inherited ones first. A subclass may redeclare one. */
export function fieldsOf(target: Class): Field[] {
  const declared = lineage(target)
    .reverse()
    .flatMap((ancestor) => ownMetadata(ancestor)?.fields ?? []);
  return [...new Map(declared.map((field) => [field.property, field])).values()];
}

/** What a client calls a parameter, or the lower-case name of a header. */
export function wireName({ source, name, property }: Field): string {
  return source === 'header' ? String(name).toLowerCase() : (name ?? property);
}
