// A real Gitea that is set up as the guide says, behind a relay that notes its tokens and can treat one as expired.
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import { buffer } from 'node:stream/consumers';
import { PASSWORD, startGitea } from '../gitea/server.js';
import { listen } from '../support/auth/sockets.js';
import type { Message } from '../support/clients.js';
import { forward } from './forward.js';
import { recipe } from './host.js';

/** A refresh token works once, so a second refresh with it ends the sign-in. */
const settings = (url: string) => `[server]
ROOT_URL = ${url}/
[oauth2]
INVALIDATE_REFRESH_TOKENS = true
[security]
PASSWORD_HASH_ALGO = pbkdf2_v1
`;

export interface Recipe {
  readonly config: Message;
  /** Its `apis` for personal access tokens. */
  readonly withTokens: Message;
  readonly env: Record<'OIDC_ID' | 'OIDC_SECRET' | 'API_ID' | 'API_SECRET', string>;
}

export class Gitea {
  url = '';
  /** Each request to the token endpoint that succeeded: its client, its form, and the answer's fields. */
  readonly issued: { client: string; form: URLSearchParams; tokens: Message }[] = [];
  /** The `Authorization` of each request to the API that did not come from the test. */
  readonly apiCalls: string[] = [];
  /** Access tokens to which the API answers 401. */
  readonly expired = new Set<string>();
  /** Awaited before each request to the token endpoint is passed on. */
  beforeToken?: () => Promise<unknown>;
  private server!: Awaited<ReturnType<typeof startGitea>>;
  private closeRelay!: () => Promise<void>;

  static async start(users: string[]): Promise<Gitea> {
    const gitea = new Gitea();
    const { port, close } = await listen(
      createServer((request, response) => gitea.relay(request, response).catch(() => response.destroy())),
    );
    gitea.url = `http://127.0.0.1:${port}`;
    gitea.closeRelay = close;
    gitea.server = await startGitea(users, settings(gitea.url));
    return gitea;
  }

  async stop(): Promise<void> {
    await this.closeRelay();
    await this.server.stop();
  }

  /** The guide's configs for a host at this public address, with new applications for them. */
  async recipe(baseUrl: string): Promise<Recipe> {
    const [config = {}, withTokens = {}] = recipe('Gitea', { 'https://git.example.com': this.url });
    const signIn = await this.addApplication(`${baseUrl}/oauth/callback`);
    const api = await this.addApplication(`${baseUrl}/account/callback`);
    const env = {
      OIDC_ID: signIn.client_id,
      OIDC_SECRET: signIn.client_secret,
      API_ID: api.client_id,
      API_SECRET: api.client_secret,
    };
    return { config, withTokens, env };
  }

  addApplication(redirectUri: string, isConfidential = true): Promise<Message> {
    const application = {
      name: redirectUri,
      redirect_uris: [redirectUri],
      confidential_client: isConfidential,
    };
    return this.as('tester', 'POST', '/user/applications/oauth2', application);
  }

  /** Uses the API directly, with a user's password. */
  async as(user: string, method: string, path: string, body?: object): Promise<Message> {
    const response = await fetch(`${this.server.url}/api/v1${path}`, {
      method,
      headers: { authorization: `Basic ${btoa(`${user}:${PASSWORD}`)}`, 'content-type': 'application/json' },
      body: JSON.stringify(body),
    });
    const text = await response.text();
    if (!response.ok) throw new Error(`${method} ${path}: ${response.status} ${text}`);
    return text && JSON.parse(text);
  }

  /** Every code and token that it has given. */
  get secrets(): string[] {
    return this.issued
      .flatMap(({ form, tokens }) => [
        form.get('code'),
        tokens.access_token,
        tokens.refresh_token,
        tokens.id_token,
      ])
      .filter(Boolean);
  }

  private async relay(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const { url = '', headers } = request;
    const sent = await buffer(request);
    if (url.startsWith('/api/')) {
      const { authorization = '' } = headers;
      this.apiCalls.push(authorization);
      if (this.expired.has(authorization.replace(/^Bearer /i, ''))) return void response.writeHead(401).end();
    }
    const isToken = url === '/login/oauth/access_token';
    if (isToken) await this.beforeToken?.();
    const answer = await forward(request, sent, this.server.url + url);
    const body = await buffer(answer);
    if (isToken && answer.statusCode === 200) {
      const form = new URLSearchParams(`${sent}`);
      const [basic = ''] = atob(headers.authorization?.replace('Basic ', '') ?? '').split(':');
      this.issued.push({
        client: form.get('client_id') ?? decodeURIComponent(basic),
        form,
        tokens: JSON.parse(`${body}`),
      });
    }
    response.writeHead(answer.statusCode ?? 502, answer.headers).end(body);
  }
}
