import { readFileSync } from 'node:fs';
import { Ajv2020, type ErrorObject } from 'ajv/dist/2020.js';
import formats from 'ajv-formats';

interface Described {
  readonly operationId: string;
  readonly security?: readonly object[];
  readonly parameters?: readonly { name: string; in: string; schema: object }[];
  readonly requestBody?: Content;
  readonly responses: Record<string, Content & { $ref?: string }>;
}

interface Content {
  readonly content?: { 'application/json'?: { schema: { $ref?: string } } };
}

export interface Route extends Described {
  readonly method: string;
  readonly pattern: RegExp;
}

const spec: {
  paths: Record<string, Record<string, Described>>;
  components: { schemas: Record<string, { properties?: object }>; responses: Record<string, Content> };
} = JSON.parse(readFileSync(new URL('../../fixtures/flowforge/openapi.json', import.meta.url), 'utf8'));

/** Fixed paths first, so that /tasks/board is not taken for a task's ID. */
const routes: Route[] = Object.entries(spec.paths)
  .sort(([a], [b]) => Number(a.includes('{')) - Number(b.includes('{')))
  .flatMap(([path, methods]) =>
    Object.entries(methods).map(([method, described]) => ({
      ...described,
      method: method.toUpperCase(),
      pattern: new RegExp(`^${path.replace(/\{(\w+)\}/g, '(?<$1>[^/]+)')}$`),
    })),
  );

/** `path` is already decoded, as FlowForge's router has it. */
export function findRoute(method: string, path: string): Route | undefined {
  return routes.find((route) => route.method === method && route.pattern.test(path));
}

function checker(options: object): (key: string, schema: object, value: unknown) => ErrorObject[] {
  const ajv = new Ajv2020({ strict: false, allErrors: true, ...options });
  formats.default(ajv);
  ajv.addSchema({ components: spec.components }, 'api');
  return (key, schema, value) => {
    if (!ajv.getSchema(key))
      ajv.addSchema(JSON.parse(JSON.stringify(schema).replaceAll('"#/', '"api#/')), key);
    return ajv.validate(key, value) ? [] : (ajv.errors ?? []);
  };
}

const inQuery = checker({ coerceTypes: true, useDefaults: true });
const inBody = checker({ useDefaults: true });
const inAnswer = checker({});

export interface Issue {
  readonly field: string;
  readonly message: string;
  readonly malformedUuid: boolean;
}

/** Checks a request, converting its query and filling in defaults in place. */
export function requestIssues(route: Route, parts: { path: object; query: object; body: unknown }): Issue[] {
  const body = bodySchemaOf(route.requestBody);
  const errors = {
    path: inQuery(`${route.operationId}.path`, parametersOf(route, 'path'), parts.path),
    query: inQuery(`${route.operationId}.query`, parametersOf(route, 'query'), parts.query),
    body: body ? inBody(route.operationId, body, parts.body) : [],
  };
  return Object.entries(errors).flatMap(([part, found]) =>
    found.map(({ instancePath, message = '', params }) => ({
      field: part + instancePath.replaceAll('/', '.'),
      message,
      malformedUuid: params.format === 'uuid',
    })),
  );
}

/** The query parameters and body fields that FlowForge would ignore without a word. */
export function ignoredFields(route: Route, query: object, body: unknown): string[] {
  const model = bodySchemaOf(route.requestBody)?.$ref?.split('/').pop() ?? '';
  const unknown = (given: object, known: object = {}) => Object.keys(given).filter((key) => !(key in known));
  return [
    ...unknown(query, parametersOf(route, 'query').properties),
    ...(body && !Array.isArray(body) ? unknown(body, spec.components.schemas[model]?.properties) : []),
  ];
}

export function successStatus(route: Route): number {
  return Number(Object.keys(route.responses).find((status) => status.startsWith('2')));
}

export function answerIssues(route: Route, status: number, body: unknown): string[] {
  const listed = route.responses[status];
  if (!listed) return [`status ${status} is not listed`];
  const schema = bodySchemaOf(spec.components.responses[listed.$ref?.split('/').pop() ?? ''] ?? listed);
  if (!schema) return body === undefined ? [] : ['no body is expected'];
  return inAnswer(`${route.operationId}.${status}`, schema, body).map(explain);
}

/** Checks a value against a schema of `openapi.json`, by name. */
export function modelIssues(name: string, value: unknown): string[] {
  return inAnswer(name, { $ref: `#/components/schemas/${name}` }, value).map(explain);
}

function explain({ instancePath, message }: ErrorObject): string {
  return `${instancePath} ${message}`;
}

function bodySchemaOf(holder: Content | undefined): { $ref?: string } | undefined {
  return holder?.content?.['application/json']?.schema;
}

function parametersOf(route: Route, place: string): { properties: object; required: string[] } {
  const given = (route.parameters ?? []).filter((parameter) => parameter.in === place);
  return {
    properties: Object.fromEntries(given.map(({ name, schema }) => [name, schema])),
    required: given
      .filter((parameter) => 'required' in parameter && parameter.required)
      .map(({ name }) => name),
  };
}
