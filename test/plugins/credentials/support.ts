// Hosts whose plugins need each caller's credentials, and the people who use them.
import { join } from 'node:path';
import {
  type CallerTokens,
  type ConfigInput,
  type Context,
  Credentials,
  challengeIn,
  definePlugin,
  definePrompt,
  defineResource,
  inject,
  type OAuthTarget,
  Publisher,
  Service,
  sendRequest,
  z,
} from 'flowforge-mcp';
import { onTestFinished, vi } from 'vitest';
import { type Message, modern, startHttp, textOf } from '../../support/clients.js';
import { project } from '../../support/process.js';
import { DESCRIPTION } from '../../support/shop.js';
import { Browser, type BrowserOptions, type Page } from '../../support/sign-in/browser.js';
import { tool } from '../../support/test-host.js';

export const keyOf = (name: string) => `the-key-of-${name}-0123456789abcdef0123456789`;
export const bearer = (token: string) => ({ authorization: `Bearer ${token}` });
export const storeFile = () => join(project({}), 'store.db');
export const linkIn = (text: string) => /(?<=\s)http\S+(?=\s)/.exec(text)?.[0] ?? `no link in: ${text}`;

export const KEYS = {
  type: 'api-key' as const,
  keys: [
    { name: 'clerk', secret: keyOf('clerk'), scopes: ['support'] },
    { name: 'manager', secret: keyOf('manager'), scopes: ['support', 'admin'] },
  ],
};

/**
 * A plugin whose tool `NAME_use` gives the caller's secrets in reverse, since they would be masked, and then what
 * the upstream answers to their token. Its prompt, the prompt's completion and its resource do the same.
 */
export function needing(
  name: string,
  { secrets = [], oauth }: { secrets?: string[]; oauth?: Partial<OAuthTarget> & { url: string } },
  scopes?: string[],
) {
  const texts = secrets.map((secret) => `\${user:${secret}}`);
  @Service()
  class Source {
    private readonly tokens: CallerTokens | undefined;

    constructor(
      @inject(Credentials) private readonly credentials: Credentials,
      @inject(Publisher) private readonly publisher: Publisher,
    ) {
      this.tokens = oauth && credentials.oauth({ mode: 'perUser', ...oauth });
    }

    init() {
      const run = (_: unknown, ctx: Context) => this.use(ctx);
      const common = { name: `${name}_use`, description: DESCRIPTION, run };
      const input = z.object({ topic: z.string().describe('What it is about, e.g. tea.') });
      const complete = async (_: string, { ctx }: { ctx: Context }) => [await this.use(ctx)];
      this.publisher.publish({
        tools: [tool(`${name}_use`, { run, task: 'optional' })],
        prompts: [definePrompt({ ...common, input, complete })],
        resources: [defineResource({ ...common, uri: `${name}://use` })],
      });
    }

    private async use(ctx: Context): Promise<string> {
      const filled = await Promise.all(texts.map((text) => this.credentials.fill(text, ctx)));
      const said = filled.map((text) => [...text].reverse().join(''));
      if (!oauth || !this.tokens) return said.join(' ');
      const send = (token: string) => sendRequest(oauth.url, { headers: bearer(token) });
      const token = await this.tokens.get(ctx);
      let response = await send(token);
      if (!response.ok) {
        response.discard();
        response = await send(
          await this.tokens.get(ctx, { refused: { token, scope: challengeIn(response.headers).scope } }),
        );
      }
      return [...said, await response.read(1000)].join(' ');
    }
  }
  const options = z.object({ texts: z.array(z.string()) });
  const plugin = definePlugin({ name, options, personalOptions: ['texts'], sources: [Source] });
  return { use: plugin, options: { texts }, scopes };
}

export function startCompany(plugins: NonNullable<ConfigInput['plugins']>, config: ConfigInput = {}) {
  return startHttp({ auth: KEYS, store: ':memory:', rules: { 'similar-tools': 'off' }, ...config, plugins });
}

/** The holder of a key, with a client and a browser. */
export function person(url: string, name: string, options?: BrowserOptions, token = keyOf(name)) {
  const browser = new Browser(options);
  const ask = (method: string, params: Message, capabilities = {}) =>
    modern(url, capabilities).ask(method, params, {
      ...bearer(token),
      ...(params.taskId && { 'mcp-name': params.taskId }),
    });
  const call = async (plugin = 'crm') => textOf((await ask('tools/call', { name: `${plugin}_use` })).result);
  /** Pastes the key if the page asks for it. */
  const open = async (address: string | URL): Promise<Page> => {
    const page = await browser.open(address);
    return page.url.pathname.endsWith('/sign-in') ? browser.submit(page, { key: token }) : page;
  };
  /** Gives the upstream's login form. */
  const begin = async (plugin?: string) => browser.submit(await open(linkIn(await call(plugin))));
  return {
    browser,
    ask,
    call,
    open,
    begin,
    account: () => open(new URL('/account', url)),
    connect: async (login = name, plugin?: string) => browser.submit(await begin(plugin), { login }),
    enter: async (value: string, plugin?: string) =>
      browser.submit(await open(linkIn(await call(plugin))), { value }),
  };
}

/** Moves the clock of this process on, until the test ends. */
export function skip(seconds: number): void {
  const now = Date.now();
  vi.useFakeTimers({ toFake: ['Date'], now: now + seconds * 1000 });
  onTestFinished(() => void vi.useRealTimers());
}
