import type { Context } from './context.js';
import type { Class, Resolve } from './injection.js';
import type { Schema } from './schema.js';

export interface Annotations {
  readonly readOnlyHint?: boolean;
  readonly destructiveHint?: boolean;
  readonly idempotentHint?: boolean;
  readonly openWorldHint?: boolean;
}

interface Described {
  readonly name: string;
  readonly title?: string;
  readonly description?: string;
  /** A caller needs every one of these. They do not apply without authentication. */
  readonly scopes?: readonly string[];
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
}

export type PromptOptions = Described;

export interface ResourceOptions extends Described {
  /** A fixed URI, or an RFC 6570 template in which each variable is a `@Param`. */
  readonly uri: string;
  readonly mimeType?: string;
}

export interface CompletionContext {
  /** The arguments that the user has already filled in. */
  readonly args: Readonly<Record<string, string>>;
  readonly resolve: Resolve;
  /** The same as a run has, except that it cannot ask questions. */
  readonly ctx: Context;
}

export type Completer = (
  typed: string,
  context: CompletionContext,
) => readonly string[] | Promise<readonly string[]>;

export interface ParamOptions {
  /** The name on the wire. Default: the property's. */
  readonly name?: string;
  /** Suggests values for a prompt's argument or a template's variable. */
  readonly complete?: Completer;
}

/** Where a decorator was written. The stack is only formatted if a message needs it. */
export interface Site {
  readonly stack?: string;
}

export interface Field extends ParamOptions {
  readonly source: 'param' | 'header';
  readonly property: string;
  readonly schema: Schema;
  readonly description?: string;
  readonly site: Site;
}

export type Role =
  | { readonly kind: 'tool'; readonly options: ToolOptions }
  | { readonly kind: 'prompt'; readonly options: PromptOptions }
  | { readonly kind: 'resource'; readonly options: ResourceOptions }
  | { readonly kind: 'service' };

export interface Metadata {
  role?: Role & { readonly site: Site };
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
