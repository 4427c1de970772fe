import { randomBytes, randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { createServer, type IncomingHttpHeaders, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import {
  answerIssues,
  findRoute,
  ignoredFields,
  type Route,
  requestIssues,
  successStatus,
} from './contract.js';
import { advance } from './engine.js';
import { definitionRoutes } from './routes/definitions.js';
import { runRoutes } from './routes/runs.js';
import { serverRoutes } from './routes/server.js';
import { skillRoutes } from './routes/skills.js';
import { teamRoutes } from './routes/team.js';
import { addSample, type Sample } from './sample.js';
import { Refusal, Workspace } from './workspace.js';

export interface StandInOptions {
  /** How often runs move on by one step. With `false` they move only on `advance()`. Default: 20. */
  readonly tickMs?: number | false;
}

/** A request as it was sent. */
export interface Received {
  readonly operation: string;
  readonly method: string;
  readonly url: string;
  readonly headers: IncomingHttpHeaders;
  readonly path: Record<string, string>;
  readonly query: Record<string, string>;
  readonly body: unknown;
}

/** A canned answer (a string body is sent as HTML), a slow one, none at all, or a cut connection. */
export type Fault =
  | { readonly status: number; readonly body?: unknown; readonly headers?: Record<string, string> }
  | { readonly delayMs: number }
  | 'hang'
  | 'drop';

type Handler = (workspace: Workspace, input: never) => unknown;

const handlers: Record<string, Handler> = {
  ...definitionRoutes,
  ...runRoutes,
  ...serverRoutes,
  ...skillRoutes,
  ...teamRoutes,
};

/** Starts a FlowForge in memory, with sample data, on a free loopback port. It has no run stream. */
export function startStandIn(options: StandInOptions = {}): Promise<StandIn> {
  return new StandIn().listen(options);
}

export class StandIn {
  url = '';
  workspace: Workspace = new Workspace();
  sample: Sample = addSample(this.workspace);
  private readonly workspaces = new Map<string, Workspace>();
  readonly apiKey: string = this.addWorkspace(this.workspace);
  readonly userToken: string = `user.${randomUUID()}`;
  readonly requests: Received[] = [];
  /** Unknown routes, fields that FlowForge would ignore, and own answers that break `openapi.json`. */
  readonly violations: string[] = [];
  /** How many hung requests their client gave up on. */
  abandoned = 0;

  private readonly faults: { operation: string; fault: Fault; times: number }[] = [];
  private timer?: NodeJS.Timeout;
  private readonly server = createServer((request, response) => {
    this.serve(request, response).catch((error) => {
      this.violations.push(`${request.url}: ${error}`);
      response.destroy();
    });
  });

  async listen({ tickMs = 20 }: StandInOptions): Promise<this> {
    await once(this.server.listen(0, '127.0.0.1'), 'listening');
    this.url = `http://127.0.0.1:${(this.server.address() as AddressInfo).port}`;
    if (tickMs !== false) this.timer = setInterval(() => this.advance(), tickMs);
    return this;
  }

  /** Goes back to the sample data, with no requests, faults or other workspaces. The address and the keys stay. */
  reset(): void {
    this.workspace = new Workspace();
    this.sample = addSample(this.workspace);
    this.workspaces.clear();
    this.workspaces.set(this.apiKey, this.workspace);
    for (const list of [this.requests, this.violations, this.faults]) list.length = 0;
    this.abandoned = 0;
  }

  /** Adds a workspace and returns its API key. */
  addWorkspace(workspace: Workspace = new Workspace()): string {
    const key = `ff_test_${randomBytes(24).toString('hex')}`;
    this.workspaces.set(key, workspace);
    return key;
  }

  advance(steps = 1): void {
    for (let step = 0; step < steps; step++) this.workspaces.forEach(advance);
  }

  /** Spoils the next requests for an operation ID, or for any with `*`. */
  fail(operation: string, fault: Fault, times: number = Number.POSITIVE_INFINITY): void {
    this.faults.push({ operation, fault, times });
  }

  sent(operation: string): Received[] {
    return this.requests.filter((request) => request.operation === operation);
  }

  async close(): Promise<void> {
    clearInterval(this.timer);
    if (!this.server.listening) return;
    const closed = once(this.server.close(), 'close');
    this.server.closeAllConnections();
    await closed;
  }

  private async serve(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const { method = '', url = '', headers } = request;
    const { pathname, searchParams } = new URL(url, this.url);
    const decoded = decodeURIComponent(pathname);
    const route = findRoute(method, decoded);
    if (!route || !handlers[route.operationId]) {
      this.violations.push(`${method} ${url}: no such route`);
      return send(response, 404, errorBody('Not Found'));
    }
    const raw = await text(request);
    const received: Received = {
      operation: route.operationId,
      method,
      url,
      headers,
      path: { ...route.pattern.exec(decoded)?.groups },
      query: Object.fromEntries(searchParams),
      body: raw && headers['content-type'] === 'application/json' ? JSON.parse(raw) : undefined,
    };
    this.requests.push(received);

    const fault = this.takeFault(route.operationId);
    if (fault === 'hang') return void response.on('close', () => this.abandoned++);
    if (fault === 'drop') return void response.destroy();
    if (fault && 'status' in fault) return send(response, fault.status, fault.body, fault.headers);
    if (fault) await sleep(fault.delayMs);

    const [status, body] = this.answer(route, received);
    const ignored = ignoredFields(route, received.query, received.body).map((field) => `${field} is ignored`);
    const problems = [...ignored, ...answerIssues(route, status, body)];
    this.violations.push(...problems.map((problem) => `${route.operationId}: ${problem}`));
    send(response, status, body);
  }

  private takeFault(operation: string): Fault | undefined {
    const planned = this.faults.find((each) => each.times > 0 && [operation, '*'].includes(each.operation));
    if (planned) planned.times--;
    return planned?.fault;
  }

  private answer(route: Route, received: Received): [status: number, body: unknown] {
    try {
      const workspace = this.workspaceFor(route, received);
      const sent = /^(create|update)Task$/.test(route.operationId)
        ? emptyIdsAsNull(received.body)
        : received.body;
      const input = structuredClone({ ...received, body: sent });
      const issues = requestIssues(route, input);
      if (issues.some((issue) => issue.malformedUuid)) throw new Refusal(400, 'Invalid ID format');
      if (issues.length > 0) {
        const validation_errors = issues.map(({ field, message }) => ({ field, message }));
        throw new Refusal(422, 'Validation error', { validation_errors });
      }
      // Defaults would overwrite what a PATCH leaves out.
      const body = route.method === 'PATCH' ? sent : input.body;
      return [successStatus(route), handlers[route.operationId]?.(workspace, { ...input, body } as never)];
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      return [error.status, errorBody(error.message, error.details)];
    }
  }

  private workspaceFor({ security }: Route, { headers, path }: Received): Workspace {
    if (security?.length === 0) {
      const holdsRun = (workspace: Workspace) => workspace.runs.some((run) => run.id === path.run_id);
      return [...this.workspaces.values()].find(holdsRun) ?? this.workspace;
    }
    const key = headers['x-flowforge-api-key'];
    const user = headers.authorization === `Bearer ${this.userToken}` ? this.workspace : undefined;
    const workspace = key && !security ? this.workspaces.get(String(key)) : user;
    if (!workspace) throw new Refusal(401, 'Invalid or missing credentials');
    return workspace;
  }
}

/** `openapi.json` asks for a UUID, but the task routes read '' as null, which clears the field. */
function emptyIdsAsNull(body: unknown): object {
  const fields = Object.entries(body ?? {});
  return Object.fromEntries(
    fields.map(([name, value]) => [name, name.endsWith('_id') && value === '' ? null : value]),
  );
}

/** The body of every FlowForge error. */
export function errorBody(message: string, details?: object): object {
  return { error: { message, correlation_id: randomUUID(), details } };
}

function send(
  response: ServerResponse,
  status: number,
  body: unknown,
  headers?: Record<string, string>,
): void {
  const isPage = typeof body === 'string';
  response.writeHead(status, { 'Content-Type': isPage ? 'text/html' : 'application/json', ...headers });
  response.end(isPage ? body : JSON.stringify(body));
}
