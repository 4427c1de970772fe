// Tools, prompts and resources as plain objects, for those that a program makes.
import type { Context } from '../model/context.js';
import type { Kind } from '../model/entry.js';
import type { Infer, JsonSchemaObject, Schema } from '../model/schema.js';
import { traceOf } from './decorators.js';
import type { Completer, PromptOptions, ResourceOptions, ToolOptions, Trace } from './metadata.js';

const DEFINITION = Symbol.for('flowforge.definition');

/** A zod schema, or a plain JSON Schema with or without `jsonSchema()` around it. */
export type AnySchema = Schema | JsonSchemaObject;

/** What `run` gets for this `input`. */
export type Args<S> = S extends Schema ? Infer<S> : Record<string, unknown>;

interface Common<S> extends Pick<ToolOptions, 'timeoutMs' | 'maxTimeoutMs'> {
  /** One object schema for all parameters. A plain JSON Schema is listed exactly as written. */
  readonly input?: S;
  /** Further fields of the listing, sent as written. They beat those that the host would write. */
  readonly extra?: Readonly<Record<string, unknown>>;
  run(args: Args<S>, ctx: Context): unknown;
}

export interface ToolData<S = AnySchema> extends Omit<ToolOptions, 'description' | 'output'>, Common<S> {
  /** The rules refuse a tool without one. */
  readonly description: string | undefined;
  readonly output?: AnySchema;
  /** Optional parameters that the source itself adds. If only they differ from the lock, the locked listing is served. */
  readonly addedParameters?: readonly string[];
  /**
   * It stands in for tools that a source cannot list to a caller yet. That caller's call of an unknown name with the
   * plugin's prefix runs it first, and is looked up again if it succeeds. Filters and the lock skip it.
   */
  readonly standsIn?: boolean;
}

export interface PromptData<S = AnySchema> extends PromptOptions, Common<S> {
  /** Suggests values for any of its arguments. */
  readonly complete?: Completer;
}

export interface ResourceData<S = AnySchema> extends ResourceOptions, Common<S> {
  /** Suggests values for any of its variables. */
  readonly complete?: Completer;
  /** It can be read, but is in no list: for a URI that only a result links to. */
  readonly unlisted?: boolean;
  /** Whether it also reads this URI, for those that come and go too fast to publish. Any fixed URI beats it. */
  covers?(uri: string): boolean;
  /** It also reads the URIs that its plugin's results link to, for the caller who got the link. */
  readonly readsLinks?: boolean;
}

interface Defined<K extends Kind, Data> {
  readonly kind: K;
  readonly data: Data;
  readonly trace: Trace;
}

export type ToolDefinition = Defined<'tool', ToolData>;
export type PromptDefinition = Defined<'prompt', PromptData>;
export type ResourceDefinition = Defined<'resource', ResourceData>;
export type Definition = ToolDefinition | PromptDefinition | ResourceDefinition;

/** A tool as data, for tools that a program makes. It goes wherever a class with `@Tool` does. */
export function defineTool<S extends AnySchema = JsonSchemaObject>(data: ToolData<S>): ToolDefinition {
  return branded({ kind: 'tool', data: data as ToolData, trace: traceOf(defineTool) });
}

/** A prompt as data. It goes wherever a class with `@Prompt` does. */
export function definePrompt<S extends AnySchema = JsonSchemaObject>(data: PromptData<S>): PromptDefinition {
  return branded({ kind: 'prompt', data: data as PromptData, trace: traceOf(definePrompt) });
}

/** A resource as data. Without `input`, each variable of a template is an optional string. */
export function defineResource<S extends AnySchema = JsonSchemaObject>(
  data: ResourceData<S>,
): ResourceDefinition {
  return branded({ kind: 'resource', data: data as ResourceData, trace: traceOf(defineResource) });
}

export function isDefinition(value: unknown): value is Definition {
  return typeof value === 'object' && value !== null && DEFINITION in value;
}

function branded<D extends Definition>(definition: D): D {
  return Object.assign(definition, { [DEFINITION]: true });
}
