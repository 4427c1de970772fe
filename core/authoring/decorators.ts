// The decorators that plugins are written with. They only record metadata, which the loader reads.
import type { CommandContext, CommandOptions } from '../model/commands.js';
import type { Context, RouteContext } from '../model/context.js';
import type { HookMethods, HookName, HookOptions } from '../model/hooks.js';
import type { Infer, Schema } from '../model/schema.js';
import type { Class } from './injection.js';
import {
  ensureMetadata,
  type Field,
  type ParamOptions,
  type PromptOptions,
  type ResourceOptions,
  type Role,
  type RouteOptions,
  type ToolOptions,
  type Trace,
} from './metadata.js';

export interface Runnable {
  run(ctx: Context): unknown;
}

interface HookRunner<Name extends HookName> {
  run(...args: Parameters<HookMethods[Name]>): ReturnType<HookMethods[Name]>;
}

interface RouteRunner {
  run(request: Request, ctx: RouteContext): Response | Promise<Response>;
}

interface CommandRunner {
  run(ctx: CommandContext<never>): unknown;
}

type Fits<Value, Target, Key> = Key extends keyof Target
  ? [Value] extends [Target[Key]]
    ? unknown
    : { "This property's type does not fit its schema, which gives": Value }
  : unknown;

/** Compiles only on a property that can hold every `Value`. */
export type FieldDecorator<Value> = <Target extends object, Key extends string>(
  target: Target & Fits<Value, Target, Key>,
  key: Key,
) => void;

/** Makes a class a tool. Each call gets a fresh instance, with its `@Param`s checked and assigned. */
export function Tool(options: ToolOptions): (target: Class<Runnable>) => void {
  return markClass({ kind: 'tool', options }, traceOf(Tool));
}

/** Makes a class a prompt. `run` returns one user message as a string, or a list of messages. */
export function Prompt(options: PromptOptions): (target: Class<Runnable>) => void {
  return markClass({ kind: 'prompt', options }, traceOf(Prompt));
}

/** Makes a class a resource. `run` returns text, bytes or JSON. */
export function Resource(options: ResourceOptions): (target: Class<Runnable>) => void {
  return markClass({ kind: 'resource', options }, traceOf(Resource));
}

/** Each is told of every class that gets `@Hook`, so that the loader notices one that is never used. */
export const hookListeners: Set<(target: Class) => void> = new Set();

/** Makes a class a hook, which sees every plugin's calls. It has one instance, as a service does. */
export function Hook<Name extends HookName>(
  name: Name,
  { first, payloads }: HookOptions = {},
): (target: Class<HookRunner<Name>>) => void {
  const mark = markClass({ kind: 'hook', name, first, payloads }, traceOf(Hook));
  return (target, ...rest) => {
    mark(target, ...rest);
    for (const listener of hookListeners) listener(target);
  };
}

/** Makes a class an HTTP route. It has one instance, as a service does. */
export function Route(options: RouteOptions): (target: Class<RouteRunner>) => void {
  return markClass({ kind: 'route', options }, traceOf(Route));
}

/** Makes a class a command of `flowforge-mcp`. `run` may return the exit status. */
export function Command(options: CommandOptions): (target: Class<CommandRunner>) => void {
  return markClass({ kind: 'command', options }, traceOf(Command));
}

/** Gives a class one instance for each plugin. Its `init()` is awaited first, its `dispose()` last. */
export function Service(...none: []): (target: Class) => void {
  // Without its parentheses, it would replace the class.
  if (none.length > 0) throw new TypeError('Write @Service(), with parentheses and no arguments.');
  return markClass({ kind: 'service' }, traceOf(Service));
}

/** Makes a property a parameter. The description may come from the schema's `.describe()` instead. */
export function Param<S extends Schema>(
  schema: S,
  description?: string,
  options?: ParamOptions,
): FieldDecorator<Infer<S>> {
  return markField({ ...options, source: 'param', schema, description, trace: traceOf(Param) });
}

/** Fills a property from an HTTP header. The model never sees it. */
export function Header<S extends Schema>(name: string, schema: S): FieldDecorator<Infer<S>> {
  return markField({ source: 'header', name, schema, trace: traceOf(Header) });
}

function markClass(role: Role, trace: Trace): (target: Class) => void {
  return (target, standardContext?: ClassDecoratorContext) => {
    if (standardContext) {
      throw new TypeError(
        `Class ${standardContext.name} was compiled with standard decorators. ` +
          'Set "experimentalDecorators": true in its tsconfig.json and build it again.',
      );
    }
    ensureMetadata(target).role = { trace, ...role };
  };
}

function markField(field: Omit<Field, 'property'>): FieldDecorator<unknown> {
  return (target: object, property) => {
    if (typeof target === 'function') {
      throw new TypeError(
        `In ${target.name}, @Param or @Header is on a constructor parameter or a static property. Put it on a plain property.`,
      );
    }
    // A standard decorator has no target. The class's own decorator reports that, as it knows the name.
    if (target) ensureMetadata(target.constructor).fields.push(Object.assign({}, field, { property }));
  };
}

export function traceOf(decorator: (...args: never[]) => unknown): Trace {
  const trace = {};
  const limit = Error.stackTraceLimit;
  Error.stackTraceLimit = 1;
  Error.captureStackTrace(trace, decorator);
  Error.stackTraceLimit = limit;
  return trace;
}
