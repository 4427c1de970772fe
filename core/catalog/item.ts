import type { Logger } from 'pino';
import type { Runnable } from '../authoring/decorators.js';
import type { Class, Resolve } from '../authoring/injection.js';
import { type Field, fieldsOf, ownMetadata, type Trace, wireName } from '../authoring/metadata.js';
import { locate } from '../diagnostics/location.js';
import { badPlugin } from '../diagnostics/startup-error.js';
import type { Annotations, Middleware } from '../model/entry.js';
import type { JsonObject } from '../model/json.js';
import type { Subject } from '../rules/types.js';
import { type Checker, compileFields, compileSchema } from '../schema/checker.js';
import { advertised, SchemaError } from '../schema/to-json-schema.js';
import { UriTemplate } from '../schema/uri-template.js';
import { checkDeclaration, mistakeIn } from './declaration.js';

export type Kind = 'tool' | 'prompt' | 'resource';

/** What a call needs of the plugin that an item belongs to. */
export interface Owner {
  readonly name: string;
  readonly log: Logger;
  readonly resolve: Resolve;
  /** The config's, then the plugin's. */
  readonly middleware: readonly Middleware[];
}

/** A tool, prompt or resource, with its schemas compiled. */
export interface Item {
  readonly kind: Kind;
  readonly name: string;
  readonly title?: string;
  readonly description?: string;
  readonly annotations?: Annotations;
  readonly siblings?: readonly string[];
  readonly timeoutMs?: number;
  readonly uri?: string;
  readonly mimeType?: string;
  readonly scopes: readonly string[];
  readonly owner: Owner;
  readonly target: Class<Runnable>;
  readonly trace: Trace;
  /** By name on the wire. */
  readonly params: ReadonlyMap<string, Field>;
  readonly input: Checker;
  readonly inputSchema: JsonObject;
  readonly headers?: { readonly fields: ReadonlyMap<string, Field>; readonly checker: Checker };
  readonly output?: Checker;
  readonly template?: UriTemplate;
}

const DECORATORS = { tool: '@Tool', prompt: '@Prompt', resource: '@Resource' };

export function compileItem(kind: Kind, target: Class<Runnable>, owner: Owner): Item {
  const role = ownMetadata(target)?.role;
  if (role?.kind !== kind) {
    throw badPlugin(
      'declaration-invalid',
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
      throw mistakeIn(
        target,
        (field ?? role).trace,
        `in the ${what} of ${role.options.name}, ${(error as Error).message}`,
      );
    }
  };
  const input = explained('parameters', () =>
    compileFields([...params].map(([name, field]) => ({ ...field, name }))),
  );
  const output = role.kind === 'tool' ? role.options.output : undefined;
  return {
    ...role.options,
    kind,
    owner,
    target,
    params,
    input,
    trace: role.trace,
    scopes: role.options.scopes ?? [],
    inputSchema: explained('parameters', () => advertised(input.json)),
    output: output && explained('output', () => compileSchema(output, 'output')),
    headers:
      headers.size > 0
        ? {
            fields: headers,
            checker: explained('headers', () =>
              compileFields([...headers].map(([name, field]) => ({ ...field, name }))),
            ),
          }
        : undefined,
    template:
      role.kind === 'resource' ? explained('uri', () => compileUri(role.options.uri, params)) : undefined,
  };
}

/** The item as the rules see it. */
export function toSubject(item: Item): Subject {
  const { kind, name, title, description, inputSchema, siblings, uri } = item;
  return {
    kind,
    name,
    title,
    description,
    inputSchema,
    siblings,
    uri,
    annotations: item.annotations && { ...item.annotations },
    outputSchema: item.output?.json,
    plugin: item.owner.name,
    locate: (param) => locate((item.params.get(param ?? '') ?? item).trace),
  };
}

function byWireName(fields: readonly Field[], source: Field['source']): Map<string, Field> {
  return new Map(fields.filter((field) => field.source === source).map((field) => [wireName(field), field]));
}

function compileUri(uri: string, params: ReadonlyMap<string, Field>): UriTemplate | undefined {
  const template = new UriTemplate(uri);
  const undeclared = template.variables.find((name) => !params.has(name));
  if (undeclared) throw new Error(`{${undeclared}} has no @Param. Add a property of that name.`);
  const unused = [...params.keys()].find((name) => !template.variables.includes(name));
  if (unused)
    throw new Error(`the @Param "${unused}" does not appear. Add {${unused}} to the uri, or remove it.`);
  return template.variables.length > 0 ? template : undefined;
}
