import { once } from 'node:events';
import { createServer, type IncomingHttpHeaders, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { Ajv2020 } from 'ajv/dist/2020.js';
import openapi from 'flowforge-mcp/openapi';
import { createTestHost, type TestHostOptions } from 'flowforge-mcp/testing';
import { onTestFinished } from 'vitest';
import { project } from '../../support/process.js';

export interface Received {
  readonly method: string;
  readonly url: string;
  readonly headers: IncomingHttpHeaders;
  readonly bytes: Buffer;
  readonly body: string;
}

export type Handler = (request: Received, response: ServerResponse) => unknown;

export const answer =
  (body: unknown, status = 200, headers: Record<string, string> = {}): Handler =>
  (_, response) =>
    response
      .writeHead(status, { 'content-type': 'application/json', ...headers })
      .end(typeof body === 'string' || Buffer.isBuffer(body) ? body : JSON.stringify(body));

/** A server on loopback that records each request. Tests replace its `handler`. */
export async function startApi(handler: Handler = answer({})) {
  const api = { url: '', handler, requests: [] as Received[], last: () => api.requests.at(-1) as Received };
  const server = createServer(async (request, response) => {
    const { method = '', url = '', headers } = request;
    const bytes = await buffer(request);
    api.requests.push({ method, url, headers, bytes, body: bytes.toString() });
    api.handler(api.last(), response);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close().closeAllConnections());
  api.url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  return api;
}

export const JSON_ANSWER = { 200: { description: 'OK', content: { 'application/json': {} } } };
export const TEXT = { type: 'string' };

export const ref = (name: string) => ({ $ref: `#/components/schemas/${name}` });
export const parameter = (place: string, name: string, more: object = {}) => ({
  in: place,
  name,
  schema: {},
  ...more,
});
export const bodyOf = (schema: unknown, type = 'application/json', media: object = {}) => ({
  requestBody: { required: true, content: { [type]: { schema, ...media } } },
});

/** A document with one operation, whose tool is `run`. */
export function oneOperation(line: string, operation: object = {}, rest: object = {}) {
  const [method = '', path = ''] = line.split(' ');
  const fields = { operationId: 'run', summary: 'Runs the operation under test.', ...operation };
  return { openapi: '3.0.3', paths: { [path]: { [method.toLowerCase()]: fields } }, ...rest };
}

export function fileOf(document: object | string, others: Record<string, string> = {}): string {
  const text = typeof document === 'string' ? document : JSON.stringify(document);
  return join(project({ 'api/spec': text, ...others }), 'api/spec');
}

/** A host with one API, whose tools have no prefix. */
export async function hostOf(
  options: object,
  { entry, ...settings }: Partial<TestHostOptions> & { entry?: object } = {},
) {
  const plugins = [{ use: openapi, name: 'api', prefix: '', required: true, options, ...entry }];
  const host = await createTestHost({ log: { level: 'silent' }, plugins, ...settings });
  onTestFinished(host.close);
  const { tools } = await host.client.listTools();
  // biome-ignore lint/suspicious/noExplicitAny: tests reach deep into schemas
  const inputOf = (name = 'run'): any => tools.find((tool) => tool.name === name)?.inputSchema;
  return { ...host, tools, names: tools.map(({ name }) => name), inputOf };
}

/** A host for this document, and the API that it calls. */
export async function serve(
  document: object | string,
  options: object = {},
  settings?: Parameters<typeof hostOf>[1],
) {
  const api = await startApi();
  const host = await hostOf({ spec: fileOf(document), baseUrl: api.url, ...options }, settings);
  /** Calls `run`, and gives what the API received. */
  const sent = async (args: Record<string, unknown> = {}) => {
    const { isError, text } = await host.call('run', args);
    if (isError) throw new Error(text);
    return api.last();
  };
  return { ...host, api, sent };
}

export const ajv = new Ajv2020({ strict: false, validateFormats: false });
