import { type Context, inject, LOGGER, type Logger, OPTIONS, Service } from 'flowforge-mcp';
import { createFinalURL, createQuerySerializer, defaultPathSerializer } from 'openapi-fetch';
import type { Options } from '../options.js';
import { credentialsFor } from './credentials.js';
import { exchange, exchangeWithRetries } from './exchange.js';
import { type Attempt, notFound, refused, timedOut, unreachable } from './failures.js';
import { isAddressable } from './ids.js';
import { parseHiding } from './secrets.js';
import type { Extras, Input, Method, Output, Route } from './types.js';

/** Resolves to the answer's JSON. Rejects with a `ToolError` that says what to do next. */
type Send<M extends Method> = <R extends Route<M>>(
  ctx: Context,
  route: R,
  input: Input<M, R>,
) => Promise<Output<M, R>>;

interface Parts extends Extras {
  readonly path?: Record<string, string>;
  readonly query?: Record<string, unknown>;
  readonly body?: unknown;
}

const serializers = { querySerializer: createQuerySerializer(), pathSerializer: defaultPathSerializer };

/** FlowForge's HTTP API. It keeps nothing between requests, so callers with different keys can share it. */
@Service()
export class FlowForgeApi {
  readonly get: Send<'get'> = this.sender('get');
  readonly post: Send<'post'> = this.sender('post');
  readonly put: Send<'put'> = this.sender('put');
  readonly patch: Send<'patch'> = this.sender('patch');
  readonly delete: Send<'delete'> = this.sender('delete');

  constructor(
    @inject(OPTIONS) private readonly options: Options,
    @inject(LOGGER) private readonly log: Logger,
  ) {}

  /** Whether callers bring their own keys, and so may belong to different workspaces. */
  get isShared(): boolean {
    return this.options.apiKeyHeader !== undefined;
  }

  init(): void {
    if (this.options.apiKey || this.isShared) return;
    this.log.warn('No FlowForge API key is set, so most calls will be refused. Set FLOWFORGE_API_KEY.');
  }

  private sender<M extends Method>(method: M): Send<M> {
    return (ctx, route, input) => this.send(ctx, method, route, input as Parts) as Promise<never>;
  }

  private async send(ctx: Context, method: Method, route: string, parts: Parts): Promise<unknown> {
    const { apiUrl, timeoutMs } = this.options;
    const { path, query, body, secret } = parts;
    const { headers, ifRefused, secrets } = credentialsFor(route, this.options, ctx);
    for (const [name, id] of Object.entries(path ?? {})) checkSegment(name, id);
    const url = createFinalURL(route, { baseUrl: apiUrl, params: { path, query }, ...serializers });
    const attempt: Attempt = {
      server: apiUrl,
      writes: method !== 'get',
      path,
      advice: { 401: ifRefused, ...parts.advice },
      secrets: secret ? [secret, ...secrets] : secrets,
    };

    const deadline = AbortSignal.timeout(timeoutMs);
    const answer = await (attempt.writes ? exchange : exchangeWithRetries)(url, {
      method: method.toUpperCase(),
      headers: {
        Accept: 'application/json',
        ...(body ? { 'Content-Type': 'application/json' } : {}),
        ...headers,
      },
      body: JSON.stringify(body),
      signal: AbortSignal.any([ctx.signal, deadline]),
    }).catch((error: unknown) => {
      ctx.signal.throwIfAborted();
      throw deadline.aborted ? timedOut(attempt, timeoutMs) : unreachable(attempt, error);
    });

    if (answer.status === 204 && attempt.writes) return undefined;
    const value = answer.status < 300 && parseHiding(answer.text, attempt.secrets);
    if (typeof value !== 'object' || value === null) throw refused(attempt, answer);
    return value;
  }
}

/** Refuses an ID that would reach another route. */
function checkSegment(name: string, id: string): void {
  if (!isAddressable(id) || (name === 'task_id' && id === 'board')) {
    throw notFound(`FlowForge cannot address anything by the ${name} ${JSON.stringify(id)}.`);
  }
}
