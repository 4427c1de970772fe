// The typed client of FlowForge's HTTP API, which all the plugin's tools, resources and prompts use.
import {
  type Context,
  Credentials,
  DownloadBudget,
  inject,
  LOGGER,
  type Logger,
  NetworkError,
  OPTIONS,
  Reachability,
  Reporter,
  Secrets,
  Service,
  Setup,
  StartupError,
  stringifyJson,
} from 'flowforge-mcp';
import { createFinalURL, createQuerySerializer, defaultPathSerializer } from 'openapi-fetch';
import { DEFAULT_URL, type Options } from '../options.js';
import { credentialsFor, hasKeyPerCaller } from './credentials.js';
import { failure, notFound, type RequestInfo, refused, timedOut, unreachable } from './errors.js';
import { parseAnswer, sendOnce, sendWithRetries } from './http.js';
import { isAddressable } from './ids.js';
import type { Extras, Input, Method, Output, Route } from './types.js';

/** Resolves to the answer's JSON. Rejects with a `ToolError` that says what to do next. */
type Send<M extends Method> = <R extends Route<M>>(
  ctx: Context,
  route: R,
  input: Input<M, R>,
) => Promise<Output<M, R>>;

interface RequestParts extends Extras {
  readonly path?: Record<string, string>;
  readonly query?: Record<string, unknown>;
  readonly body?: unknown;
}

/** Replaces a secret in a result. */
export const HIDDEN = '[hidden]';
/** A shorter secret, such as 'dev', is hidden only in failures, since it would match ordinary data. */
const MIN_KEY_LENGTH = 8;
const MIN_ANSWER_BYTES = 32 * 1024 * 1024;

const serializers = { querySerializer: createQuerySerializer(), pathSerializer: defaultPathSerializer };

/** It keeps no state between requests, so callers with different keys can share it. */
@Service()
export class FlowForgeApi {
  readonly get: Send<'get'> = this.sender('get');
  readonly post: Send<'post'> = this.sender('post');
  readonly put: Send<'put'> = this.sender('put');
  readonly patch: Send<'patch'> = this.sender('patch');
  readonly delete: Send<'delete'> = this.sender('delete');
  private readonly reachability: Reachability;
  private readonly budget: DownloadBudget;
  /** The configured key and token, unless they stand for each caller's own. */
  private readonly shared: readonly (string | undefined)[];
  /** The same, which are shown as `[hidden]`. The host's own masking runs afterwards. */
  private readonly keys = new Secrets(HIDDEN);

  constructor(
    @inject(OPTIONS) private readonly options: Options,
    @inject(LOGGER) private readonly log: Logger,
    @inject(Setup) private readonly setup: Setup,
    @inject(Secrets) secrets: Secrets,
    @inject(Credentials) private readonly personal: Credentials,
    @inject(Reporter) reporter: Reporter,
  ) {
    const { apiUrl, timeoutMs } = options;
    this.reachability = new Reachability(new URL(apiUrl), reporter, {
      timeoutMs,
      isNamed: apiUrl !== DEFAULT_URL,
    });
    this.budget = new DownloadBudget(setup.limits.downloadBytes);
    this.shared = [options.apiKey, options.userToken].filter((value) => !personal.isPersonal(value));
    for (const known of [secrets, this.keys]) addSecrets(known, this.shared, MIN_KEY_LENGTH);
  }

  get hasKeyPerCaller(): boolean {
    return hasKeyPerCaller(this.options, this.personal);
  }

  init(): void {
    const conflict = this.headerConflict();
    if (conflict) throw new StartupError('config', conflict, { id: 'header-not-forwarded' });
    if (this.options.apiKeyHeader && this.personal.isPersonal(this.options.apiKey))
      throw new StartupError(
        'config',
        "apiKeyHeader and apiKey both give each caller's own key. Remove one.",
        { id: 'options-invalid' },
      );
    if (this.options.apiKey || this.hasKeyPerCaller) return;
    this.log.warn('No FlowForge API key is set, so most calls will be refused. Set FLOWFORGE_API_KEY.');
  }

  health(): Promise<void> {
    return this.reachability.health();
  }

  private headerConflict(): string | undefined {
    const { apiKeyHeader = '' } = this.options;
    if (!this.setup.hiddenHeaders.includes(apiKeyHeader.toLowerCase())) return undefined;
    return `apiKeyHeader cannot be ${apiKeyHeader}: that header carries the host's own credentials, which no plugin sees. Choose another, such as X-FlowForge-API-Key.`;
  }

  private sender<M extends Method>(method: M): Send<M> {
    return (ctx, route, input) => this.send(ctx, method, route, input as RequestParts) as Promise<never>;
  }

  private async send(ctx: Context, method: Method, route: string, parts: RequestParts): Promise<unknown> {
    const { apiUrl, timeoutMs } = this.options;
    const { path, query, body, secret } = parts;
    // A reload may have changed `auth` since `init`.
    const conflict = this.headerConflict();
    if (conflict) throw failure(conflict);
    const { headers, ifRefused, ownKey } = await credentialsFor(route, this.options, ctx, this.personal);
    for (const [name, id] of Object.entries(path ?? {})) checkSegment(name, id);
    const url = createFinalURL(route, { baseUrl: apiUrl, params: { path, query }, ...serializers });
    const request: RequestInfo = {
      server: apiUrl,
      writes: method !== 'get',
      path,
      advice: { 401: ifRefused, ...parts.advice },
      secrets: addSecrets(this.keys.child(), [secret, ownKey, ...this.shared], 1),
    };

    const deadline = AbortSignal.timeout(timeoutMs);
    const sending = (request.writes ? sendOnce : sendWithRetries)(url, {
      method: method.toUpperCase(),
      headers: {
        Accept: 'application/json',
        ...(body ? { 'Content-Type': 'application/json' } : {}),
        ...headers,
      },
      body: body ? stringifyJson(body) : undefined,
      limit: Math.max(2 * this.setup.limits.resultBytes, MIN_ANSWER_BYTES),
      budget: this.budget,
      signal: AbortSignal.any([ctx.signal, deadline]),
    });
    const answer = await this.reachability
      .observe(sending, ({ status }) => status)
      .catch((error: unknown) => {
        ctx.signal.throwIfAborted();
        if (deadline.aborted) throw timedOut(request, timeoutMs);
        throw error instanceof NetworkError ? unreachable(request, error) : error;
      });

    if (answer.status === 204 && request.writes) return undefined;
    const value = answer.status < 300 && parseAnswer(answer.text);
    if (typeof value !== 'object' || value === null) throw refused(request, answer);
    const masked = addSecrets(this.keys.child(), [secret, ownKey], MIN_KEY_LENGTH).maskJson(answer.text);
    return masked === answer.text ? value : parseAnswer(masked);
  }
}

function addSecrets(secrets: Secrets, values: readonly (string | undefined)[], shortest: number): Secrets {
  for (const value of values) if (value && value.length >= shortest) secrets.add(value);
  return secrets;
}

/** Refuses an ID that would reach another route. */
function checkSegment(name: string, id: string): void {
  if (!isAddressable(id) || (name === 'task_id' && id === 'board')) {
    throw notFound(`FlowForge cannot address anything by the ${name} ${JSON.stringify(id)}.`);
  }
}
