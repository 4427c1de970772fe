import type { Runnable } from '../authoring/decorators.js';
import type { Class } from '../authoring/injection.js';
import { type Field, fieldsOf, ownMetadata, wireName } from '../authoring/metadata.js';
import { locate } from '../diagnostics/location.js';
import type { Entry, Kind } from '../model/entry.js';
import type { JsonObject } from '../model/json.js';
import { headersCheck, inputOfParams } from '../schema/input.js';
import { outputOf } from '../schema/output.js';
import { SchemaError } from '../schema/to-json-schema.js';
import { UriTemplate } from '../schema/uri-template.js';
import { buildEntry, type EntryContext, type EntryParts } from './build-entry.js';
import { checkDeclaration, mistakeIn } from './declaration.js';

const DECORATORS = { tool: '@Tool', prompt: '@Prompt', resource: '@Resource' };

/** Makes an entry of a class with `@Tool`, `@Prompt` or `@Resource`. Each call gets a fresh instance from the plugin's container. */
export function classEntry(
  kind: Kind,
  target: Class<Runnable>,
  context: EntryContext,
  origin: Entry['origin'],
): Entry {
  const role = ownMetadata(target)?.role;
  if (role?.kind !== kind) {
    throw new Error(
      `${target?.name ?? target} is listed under ${kind}s but has no ${DECORATORS[kind]}({ … }). Add it, or move the class.`,
    );
  }
  const fields = fieldsOf(target);
  checkDeclaration(target, role, fields);
  const params = byWireName(fields, 'param');
  const headers = byWireName(fields, 'header');
  const explained = <T>(what: string, compile: () => T): T => {
    try {
      return compile();
    } catch (error) {
      const field = error instanceof SchemaError && error.field ? params.get(error.field) : undefined;
      const message = `in the ${what} of ${role.options.name}, ${(error as Error).message}`;
      throw mistakeIn(target, (field ?? role).trace, message);
    }
  };
  const named = (some: ReadonlyMap<string, Field>) =>
    [...some].map(([key, { name = key, schema, description }]) => ({ name, schema, description }));
  const output = role.kind === 'tool' ? role.options.output : undefined;
  const { resolve } = context;
  const parts: EntryParts = {
    kind,
    origin,
    options: role.options,
    input: explained('parameters', () => inputOfParams(named(params))),
    output: output && explained('output', () => outputOf(output)),
    checkHeaders: headers.size > 0 ? explained('headers', () => headersCheck(named(headers))) : undefined,
    template:
      role.kind === 'resource' ? explained('uri', () => templateOf(role.options.uri, params)) : undefined,
    handle(args, ctx, sentHeaders) {
      const instance = resolve(target);
      const properties = instance as unknown as JsonObject;
      for (const [key, { property }] of params) properties[property] = args[key];
      for (const [key, { property }] of headers) properties[property] = sentHeaders?.[key];
      return instance.run(ctx);
    },
    complete: ({ name, typed, args }, ctx) =>
      params.get(name)?.complete?.(typed, { name, args, ctx, resolve }),
    locate: (param) => locate((params.get(param ?? '') ?? role).trace),
  };
  return explained('listing', () => buildEntry(parts, context));
}

function byWireName(fields: readonly Field[], source: Field['source']): Map<string, Field> {
  return new Map(fields.filter((field) => field.source === source).map((field) => [wireName(field), field]));
}

function templateOf(uri: string, params: ReadonlyMap<string, Field>): UriTemplate | undefined {
  const template = new UriTemplate(uri);
  const undeclared = template.variables.find((name) => !params.has(name));
  if (undeclared) throw new Error(`{${undeclared}} has no @Param. Add a property of that name.`);
  const unused = [...params.keys()].find((name) => !template.variables.includes(name));
  if (unused)
    throw new Error(`the @Param "${unused}" does not appear. Add {${unused}} to the uri, or remove it.`);
  return template.variables.length > 0 ? template : undefined;
}
