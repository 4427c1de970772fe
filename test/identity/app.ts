// A client app: one of the official SDK's clients, which is told only the host's URL.
import { createHash } from 'node:crypto';
import { createServer } from 'node:http';
import * as second from '@modelcontextprotocol/client';
import { UnauthorizedError } from '@modelcontextprotocol/sdk/client/auth.js';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StreamableHTTPClientTransport } from '@modelcontextprotocol/sdk/client/streamableHttp.js';
import { expect, onTestFinished } from 'vitest';
import { listen } from '../support/auth/sockets.js';
import { type Message, MODERN, modern, textOf } from '../support/clients.js';
import type { Person } from './person.js';

export const SDKS = ['1.x', '2.x'] as const;
export const APP_NAME = 'Test app';
const INFO = { name: 'test', version: '1.0.0' };

export interface AppOptions {
  readonly sdk?: (typeof SDKS)[number];
  readonly fetch?: typeof fetch;
  readonly capabilities?: object;
  /** For a client that the provider already knows, under `type: oauth`. */
  readonly known?: { client_id: string; issuer: string };
}

export class App {
  /** What the SDK has saved: `client` and `tokens`. */
  readonly saved: Message = {};
  /** Every token and code that it has been given. */
  readonly secrets: string[] = [];
  /** What the SDK wants opened in a browser. */
  authorizationUrl = '';
  client!: Client | second.Client;
  /** By their challenge, since a client's stream may begin a sign-in of its own beside a request's. */
  private readonly verifiers = new Map<string | null, string>();
  private callback = new URLSearchParams();
  private redirectUrl = '';

  private constructor(
    private readonly url: string,
    private readonly options: AppOptions,
  ) {
    this.saved.client = options.known;
  }

  static async signIn(url: string, person: Person, options: AppOptions = {}): Promise<App> {
    const app = await App.refused(url, options);
    await app.signIn(person);
    return app;
  }

  /** An app that has met the 401, and now wants its `authorizationUrl` opened. */
  static async refused(url: string, options: AppOptions = {}): Promise<App> {
    const app = new App(url, options);
    const { port, close } = await listen(
      createServer((request, response) => {
        const { pathname, searchParams } = new URL(request.url ?? '', 'http://app');
        if (pathname === '/callback') app.callback = searchParams;
        response.setHeader('content-type', 'text/html').end('<p>Back in the app</p>');
      }),
    );
    onTestFinished(close);
    app.redirectUrl = `http://127.0.0.1:${port}/callback`;
    await app.expectSignIn(app.connect());
    return app;
  }

  async signIn(person: Person): Promise<void> {
    expect(await person.follow(this.authorizationUrl)).toBe('Back in the app');
    await this.finish();
  }

  /** Once the browser has come back. */
  async finish(): Promise<void> {
    const code = this.callback.get('code');
    if (!code) throw new Error(`The sign-in failed: ${this.callback}`);
    this.secrets.push(code);
    this.saved.wanted = undefined;
    if (this.options.sdk === '1.x') await this.firstTransport().finishAuth(code);
    else await this.secondTransport().finishAuth(this.callback);
    await this.connect();
  }

  /** A new connection, with the tokens that the app has. */
  async connect(): Promise<void> {
    await this.client?.close();
    const { sdk, capabilities = {} } = this.options;
    const client =
      sdk === '1.x'
        ? new Client(INFO, { capabilities })
        : new second.Client(INFO, { capabilities, versionNegotiation: { mode: { pin: MODERN } } });
    this.client = client;
    onTestFinished(() => client.close());
    await (client instanceof Client
      ? client.connect(this.firstTransport())
      : client.connect(this.secondTransport()));
  }

  get headers(): Record<string, string> {
    return { authorization: `Bearer ${this.saved.tokens.access_token}` };
  }

  async tools(): Promise<string[]> {
    const { client } = this;
    const { tools } = await (client instanceof Client
      ? client.listTools()
      : client.listTools(undefined, { cacheMode: 'bypass' }));
    return tools.map(({ name }) => name).sort();
  }

  call(name: string, args: Message = {}): Promise<Message> {
    return this.client.callTool({ name, arguments: args });
  }

  /** The JSON of a call that must succeed. */
  async json(name: string, args?: Message): Promise<Message> {
    const result = await this.call(name, args);
    expect(result.isError ?? false, textOf(result)).toBe(false);
    return JSON.parse(textOf(result));
  }

  /** The link in the text of a call that must fail for want of a credential. */
  async link(name: string, args?: Message): Promise<string> {
    const result = await this.call(name, args);
    expect(result).toMatchObject({
      isError: true,
      content: [{ text: expect.stringContaining('/account/') }],
    });
    return /https?:\S+/.exec(textOf(result))?.[0] ?? '';
  }

  /** As when the access token has run out: the SDK is refused, refreshes, and tries again. */
  async refresh(): Promise<void> {
    this.saved.tokens.access_token = 'spent';
    await this.tools();
  }

  /** The SDK must give up on this request, and want the browser opened. */
  async expectSignIn(request: Promise<unknown>): Promise<void> {
    await expect(request).rejects.toThrow(
      this.options.sdk === '1.x' ? UnauthorizedError : second.UnauthorizedError,
    );
    expect(this.saved.wanted).toBeDefined();
    this.authorizationUrl = this.saved.wanted.href;
    await this.client.close();
  }

  /** Signs out as RFC 7009 says, which the SDK has no method for. */
  async revoke(): Promise<void> {
    const { fetch: fetchFn = fetch } = this.options;
    const { authorizationServerMetadata } = await second.discoverOAuthServerInfo(this.url, { fetchFn });
    const response = await fetchFn(Object(authorizationServerMetadata).revocation_endpoint, {
      method: 'POST',
      body: new URLSearchParams({
        token: this.saved.tokens.refresh_token,
        client_id: this.saved.client.client_id,
      }),
    });
    expect(response.status).toBe(200);
  }

  private firstTransport(): StreamableHTTPClientTransport {
    return new StreamableHTTPClientTransport(new URL(this.url), this.transportOptions());
  }

  private secondTransport(): second.StreamableHTTPClientTransport {
    return new second.StreamableHTTPClientTransport(new URL(this.url), this.transportOptions());
  }

  private transportOptions() {
    const { saved, redirectUrl } = this;
    const save = (name: string) => (value: unknown) => void Object.assign(saved, { [name]: value });
    const authProvider = {
      redirectUrl,
      clientMetadata: {
        client_name: APP_NAME,
        redirect_uris: [redirectUrl],
        grant_types: ['authorization_code', 'refresh_token'],
        token_endpoint_auth_method: 'none',
      },
      clientInformation: () => saved.client,
      saveClientInformation: save('client'),
      tokens: () => saved.tokens,
      saveTokens: (tokens: Message) => {
        saved.tokens = tokens;
        this.secrets.push(tokens.access_token, tokens.refresh_token);
      },
      invalidateCredentials: () => save('tokens')(undefined),
      codeVerifier: () =>
        this.verifiers.get(new URL(this.authorizationUrl).searchParams.get('code_challenge')) ?? '',
      saveCodeVerifier: (verifier: string) =>
        void this.verifiers.set(createHash('sha256').update(verifier).digest('base64url'), verifier),
      discoveryState: () => saved.discovery,
      saveDiscoveryState: save('discovery'),
      redirectToAuthorization: save('wanted'),
    };
    return { authProvider, fetch: this.options.fetch };
  }
}

/** The status that a host gives to a request with these credentials: 200 if it accepts them. */
export async function statusOf(url: string, headers: Record<string, string>): Promise<number> {
  const response = await modern(url).send('tools/list', {}, headers);
  await response.text();
  return response.status;
}
