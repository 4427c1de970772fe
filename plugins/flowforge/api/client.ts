import {
  type Context,
  DownloadBudget,
  inject,
  LOGGER,
  type Logger,
  NetworkError,
  OPTIONS,
  Secrets,
  Service,
  Setup,
  StartupError,
  stringifyJson,
} from 'flowforge-mcp';
import { createFinalURL, createQuerySerializer, defaultPathSerializer } from 'openapi-fetch';
import type { Options } from '../options.js';
import { credentialsFor } from './credentials.js';
import { exchange, exchangeWithRetries, parseAnswer } from './exchange.js';
import { type Attempt, failure, notFound, refused, timedOut, unreachable } from './failures.js';
import { isAddressable } from './ids.js';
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

/** Stands where a secret was. */
export const HIDDEN = '[hidden]';
/** A shorter secret, such as 'dev', is hidden only in failures, since it would match ordinary data. */
const SHORTEST_KEY = 8;
const LEAST_ANSWER_BYTES = 32 * 1024 * 1024;

const serializers = { querySerializer: createQuerySerializer(), pathSerializer: defaultPathSerializer };

/** FlowForge's HTTP API. It keeps nothing between requests, so callers with different keys can share it. */
@Service()
export class FlowForgeApi {
  readonly get: Send<'get'> = this.sender('get');
  readonly post: Send<'post'> = this.sender('post');
  readonly put: Send<'put'> = this.sender('put');
  readonly patch: Send<'patch'> = this.sender('patch');
  readonly delete: Send<'delete'> = this.sender('delete');
  private readonly budget: DownloadBudget;
  /** The entry's long keys, to be shown as `[hidden]`. The host masks whatever is left of them. */
  private readonly keys = new Secrets(HIDDEN);

  constructor(
    @inject(OPTIONS) private readonly options: Options,
    @inject(LOGGER) private readonly log: Logger,
    @inject(Setup) private readonly setup: Setup,
    @inject(Secrets) secrets: Secrets,
  ) {
    this.budget = new DownloadBudget(setup.limits.downloadBytes);
    for (const known of [secrets, this.keys]) add(known, [options.apiKey, options.userToken], SHORTEST_KEY);
  }

  /** Whether callers bring their own keys, and so may belong to different workspaces. */
  get isShared(): boolean {
    return this.options.apiKeyHeader !== undefined;
  }

  init(): void {
    const conflict = this.headerConflict();
    if (conflict) throw new StartupError('config', conflict, { id: 'header-not-forwarded' });
    if (this.options.apiKey || this.isShared) return;
    this.log.warn('No FlowForge API key is set, so most calls will be refused. Set FLOWFORGE_API_KEY.');
  }

  private headerConflict(): string | undefined {
    const { apiKeyHeader = '' } = this.options;
    if (!this.setup.hiddenHeaders.includes(apiKeyHeader.toLowerCase())) return undefined;
    return `apiKeyHeader cannot be ${apiKeyHeader}: that header carries the host's own credentials, which no plugin sees. Choose another, such as X-FlowForge-API-Key.`;
  }

  private sender<M extends Method>(method: M): Send<M> {
    return (ctx, route, input) => this.send(ctx, method, route, input as Parts) as Promise<never>;
  }

  private async send(ctx: Context, method: Method, route: string, parts: Parts): Promise<unknown> {
    const { apiUrl, apiKey, userToken, timeoutMs } = this.options;
    const { path, query, body, secret } = parts;
    // A reload may have changed `auth` since `init`.
    const conflict = this.headerConflict();
    if (conflict) throw failure(conflict);
    const { headers, ifRefused, ownKey } = credentialsFor(route, this.options, ctx);
    for (const [name, id] of Object.entries(path ?? {})) checkSegment(name, id);
    const url = createFinalURL(route, { baseUrl: apiUrl, params: { path, query }, ...serializers });
    const attempt: Attempt = {
      server: apiUrl,
      writes: method !== 'get',
      path,
      advice: { 401: ifRefused, ...parts.advice },
      secrets: add(this.keys.child(), [secret, ownKey, apiKey, userToken], 1),
    };

    const deadline = AbortSignal.timeout(timeoutMs);
    const answer = await (attempt.writes ? exchange : exchangeWithRetries)(url, {
      method: method.toUpperCase(),
      headers: {
        Accept: 'application/json',
        ...(body ? { 'Content-Type': 'application/json' } : {}),
        ...headers,
      },
      body: body ? stringifyJson(body) : undefined,
      limit: Math.max(2 * this.setup.limits.resultBytes, LEAST_ANSWER_BYTES),
      budget: this.budget,
      signal: AbortSignal.any([ctx.signal, deadline]),
    }).catch((error: unknown) => {
      ctx.signal.throwIfAborted();
      if (deadline.aborted) throw timedOut(attempt, timeoutMs);
      throw error instanceof NetworkError ? unreachable(attempt, error) : error;
    });

    if (answer.status === 204 && attempt.writes) return undefined;
    const value = answer.status < 300 && parseAnswer(answer.text);
    if (typeof value !== 'object' || value === null) throw refused(attempt, answer);
    const masked = add(this.keys.child(), [secret, ownKey], SHORTEST_KEY).maskJson(answer.text);
    return masked === answer.text ? value : parseAnswer(masked);
  }
}

function add(secrets: Secrets, values: readonly (string | undefined)[], shortest: number): Secrets {
  for (const value of values) if (value && value.length >= shortest) secrets.add(value);
  return secrets;
}

/** Refuses an ID that would reach another route. */
function checkSegment(name: string, id: string): void {
  if (!isAddressable(id) || (name === 'task_id' && id === 'board')) {
    throw notFound(`FlowForge cannot address anything by the ${name} ${JSON.stringify(id)}.`);
  }
}
