import { createHash, randomBytes } from 'node:crypto';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { type ConfigInput, definePlugin } from 'flowforge-mcp';
import { expect, onTestFinished, vi } from 'vitest';
import { type Message, modern, startHttp, textOf } from '../../../support/clients.js';
import { Browser } from '../../../support/sign-in/browser.js';
import { startIdentityProvider } from '../../../support/sign-in/identity-provider.js';
import { tool } from '../../../support/test-host.js';

// Nothing listens here: the browser stops before it.
export const REDIRECT = 'http://127.0.0.1/callback';
export const PUBLIC_URL = 'https://mcp.example.com/team';

type Fields = Record<string, string | undefined>;

export const whoami = definePlugin({
  name: 'people',
  tools: [tool('whoami', { run: (_, ctx) => JSON.stringify(ctx.tokenInfo) })],
});

export function storeFile(): string {
  const folder = mkdtempSync(join(tmpdir(), 'flowforge-sign-in-'));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }));
  return join(folder, 'store.db');
}

/** Stops the clock, this much later. */
export function later(ms: number): void {
  if (!vi.isFakeTimers()) onTestFinished(() => void vi.useRealTimers());
  vi.useFakeTimers({ toFake: ['Date'], now: Date.now() + ms });
}

/** A provider and a host. `another` starts one more host on the same config. */
export async function start(oidc: object = {}, config: ConfigInput = {}) {
  const idp = await startIdentityProvider();
  onTestFinished(idp.close);
  const another = async (changes: ConfigInput = {}) => {
    const whole = {
      plugins: [whoami],
      store: ':memory:',
      auth: { ...idp.auth, ...oidc },
      ...config,
      ...changes,
    };
    const host = await startHttp(whole);
    return Object.assign(new Front(host.url, whole.http?.publicUrl), { close: host.close });
  };
  return { idp, host: await another(), another };
}

/** Two hosts on one store, behind one address with a path. */
export async function startReplicas() {
  const store = storeFile();
  const { host: a, ...rest } = await start({}, { store, http: { publicUrl: PUBLIC_URL } });
  return { a, b: await rest.another(), store, ...rest };
}

const formOf = (fields: Fields) => new URLSearchParams(JSON.parse(JSON.stringify(fields)));

/** A host's authorization server, as a client uses it by hand. */
export class Front {
  readonly origin: string;
  readonly issuer: string;
  readonly verifier = randomBytes(32).toString('base64url');

  constructor(
    readonly url: string,
    publicUrl?: string,
  ) {
    this.origin = new URL(url).origin;
    this.issuer = publicUrl ?? this.origin;
  }

  /** What a proxy does: it takes its prefix off. */
  readonly route = (url: URL): string =>
    url.href.replace(this.issuer, this.origin).replace(new URL(this.issuer).origin, this.origin);

  browser(stopAt = REDIRECT): Browser {
    return new Browser({ stopAt, route: this.route });
  }

  async post(path: string, body: string | URLSearchParams, headers = {}): Promise<Message> {
    const response = await fetch(this.origin + path, { method: 'POST', body, headers });
    return {
      status: response.status,
      headers: response.headers,
      ...JSON.parse((await response.text()) || '{}'),
    };
  }

  register(metadata: object = {}, headers = {}): Promise<Message> {
    const whole = {
      client_name: 'Notes',
      redirect_uris: [REDIRECT],
      token_endpoint_auth_method: 'none',
      ...metadata,
    };
    return this.post('/oauth/register', JSON.stringify(whole), {
      'content-type': 'application/json',
      ...headers,
    });
  }

  authorizeUrl(client_id: string, more: Fields = {}): string {
    const code_challenge = createHash('sha256').update(this.verifier).digest('base64url');
    const usual = {
      response_type: 'code',
      redirect_uri: REDIRECT,
      state: 'the state',
      code_challenge_method: 'S256',
    };
    return `${this.issuer}/oauth/authorize?${formOf({ ...usual, client_id, code_challenge, ...more })}`;
  }

  /** The fields that redeem a new code. */
  async code(client_id: string, more: Fields = {}, user = 'clerk'): Promise<Fields> {
    const { redirect_uri = REDIRECT } = more;
    const page = await this.browser(redirect_uri).signIn(this.authorizeUrl(client_id, more), user);
    const code = page.url.searchParams.get('code') ?? undefined;
    expect(code, `${page.url} ${page.text}`).toBeDefined();
    return { grant_type: 'authorization_code', client_id, code, code_verifier: this.verifier, redirect_uri };
  }

  token(fields: Fields, headers = {}): Promise<Message> {
    return this.post('/oauth/token', formOf(fields), headers);
  }

  /** Registers a client unless one is named. Gives its id and tokens. */
  async signIn(user = 'clerk', clientId?: string, more: Fields = {}): Promise<Message> {
    const client_id = clientId ?? (await this.register()).client_id;
    const tokens = await this.token(await this.code(client_id, more, user));
    expect(tokens).toMatchObject({ status: 200 });
    return { client_id, ...tokens };
  }

  async refresh({ client_id, refresh_token }: Message, more: Fields = {}): Promise<Message> {
    return {
      client_id,
      ...(await this.token({ grant_type: 'refresh_token', client_id, refresh_token, ...more })),
    };
  }

  revoke(client_id: string, token: string): Promise<Message> {
    return this.post('/oauth/revoke', formOf({ client_id, token }));
  }

  async status({ access_token }: Message, below = ''): Promise<number> {
    const response = await modern(this.url + below).send(
      'tools/list',
      {},
      { authorization: `Bearer ${access_token}` },
    );
    await response.text();
    return response.status;
  }

  async whoami({ access_token }: Message): Promise<Message> {
    const headers = { authorization: `Bearer ${access_token}` };
    return JSON.parse(textOf((await modern(this.url).ask('tools/call', { name: 'whoami' }, headers)).result));
  }
}
