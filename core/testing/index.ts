// `flowforge-mcp/testing`: runs plugins in the process of a test, behind a real MCP client.
import { randomUUID } from 'node:crypto';
import type { CallToolResult, Client, Progress } from '@modelcontextprotocol/client';
import { type Definition, isDefinition } from '../authoring/definitions.js';
import type { Class } from '../authoring/injection.js';
import type { Plugin, Provider } from '../authoring/plugin.js';
import { SIGN_IN } from '../config/auth.js';
import { parseConfig } from '../config/parse.js';
import type { PluginEntryInput } from '../config/plugin-entry.js';
import type { ConfigInput } from '../config/schema.js';
import { createLog } from '../diagnostics/log.js';
import { badSetup } from '../diagnostics/startup-error.js';
import { Engine } from '../host/engine.js';
import { requireProfile } from '../host/profiles.js';
import { nameOf } from '../loader/dependencies.js';
import { tokenOf } from '../loader/instance.js';
import type { TokenInfo } from '../model/context.js';
import { Failure } from '../model/outcome.js';
import { reasonFor } from '../registry/findings.js';
import type { Finding } from '../rules/index.js';
import { authenticatorFor } from './authentication.js';
import { type TestCaller, testCredential, toSender } from './caller.js';
import { type ClientSettings, connectInProcess, type Era } from './connect.js';
import { type Answer, ASKABLE, Script } from './script.js';

export type { Answer, Era, TestCaller };

type Imported = Plugin | readonly (Class | Definition)[];

export interface TestHostOptions
  extends Pick<
    ConfigInput,
    | 'auth'
    | 'instructions'
    | 'middleware'
    | 'preset'
    | 'rules'
    | 'siblings'
    | 'tools'
    | 'search'
    | 'results'
    | 'code'
    | 'policies'
    | 'approvals'
    | 'redact'
    | 'profiles'
    | 'tasks'
    | 'store'
    | 'storeKey'
    | 'unscoped'
    | 'limits'
    | 'log'
    | 'audit'
    | 'mcpServers'
    | 'mount'
    | 'apis'
    | 'onInvalidPlugin'
  > {
  /** Imported values, never paths, so that the test and the host hold the same classes. */
  readonly plugins?: readonly (
    | Imported
    | Class
    | Definition
    | (Omit<PluginEntryInput, 'use'> & { use: Imported })
  )[];
  /** These replace the plugins' own providers. One that replaces nothing is an error. */
  readonly providers?: readonly Provider[];
  readonly caller?: TestCaller;
  /** The profile through which its clients connect. Default: the main endpoint. */
  readonly profile?: string;
  /** The protocol revision of its clients: 2025-11-25 (the default), or 2026-07-28. */
  readonly era?: Era;
}

export interface CallOptions {
  /** In the order of the questions. Without them, the client is one that cannot be asked. */
  readonly answers?: readonly Answer[];
  readonly onProgress?: (progress: Progress) => void;
  readonly signal?: AbortSignal;
}

export type TestResult = CallToolResult & {
  /** The first text block. */
  readonly text: string;
  /** The questions that the tool asked. */
  readonly asked: readonly string[];
};

export interface TestClient {
  /** A real MCP client, for lists, prompts, resources and completions. It cannot be asked questions. */
  readonly client: Client;
  /** Makes a request to a plugin's route, as this caller. `path` is such as `/freeze?for=1h`. */
  fetch(path: string, init?: RequestInit): Promise<Response>;
  /** Rejects if the tool is unknown, the caller lacks a scope, or a question has no answer in the script. */
  call(tool: string, args?: Record<string, unknown>, options?: CallOptions): Promise<TestResult>;
}

export interface TestHost extends TestClient {
  /** The validator's warnings, and its errors on what a source has published. Any other error rejects. */
  readonly findings: readonly Finding[];
  /** What sources have published and the host does not serve, as of now. */
  readonly withheld: readonly { plugin: string; kind: Finding['kind']; name: string; reason: string }[];
  /** Checks a key or token with `auth` and the `admit` hooks. It rejects with an error whose `status` is 401, 403 or 503. */
  authenticate(credential: string): Promise<TokenInfo>;
  /** `profile` defaults to the host's. */
  as(caller: TestCaller & Pick<TestHostOptions, 'profile'>): Promise<TestClient>;
  close(): Promise<void>;
}

/** Validates and starts plugins in this process, and connects a real client to them. */
export async function createTestHost({
  plugins = [],
  era,
  providers = [],
  caller = {},
  profile,
  ...settings
}: TestHostOptions): Promise<TestHost> {
  if (era !== undefined && era !== '2025' && era !== '2026')
    throw badSetup('usage', "createTestHost's era is '2025' or '2026', as text.");
  const isLoose = (entry: unknown) => typeof entry === 'function' || isDefinition(entry);
  const loose = plugins.filter(isLoose);
  const entries = [...plugins.filter((entry) => !isLoose(entry)), ...(loose.length > 0 ? [loose] : [])];
  const config = parseConfig({
    log: { level: 'error' },
    lock: 'off',
    store: ':memory:',
    ...settings,
    plugins: entries,
  });
  if (config.plugins.some(({ use }) => typeof use === 'string')) {
    throw badSetup('usage', 'createTestHost takes no paths or package names. Import the plugin and pass it.');
  }
  // A mounted server uses the sign-in that `login` has left.
  const keepsUserStoreInMemory = !settings.mcpServers && !settings.mount;
  // `SignIn` is loaded only under some `auth`. Nobody has this key.
  const hasPages = config.plugins.some(({ use }) => (use as Plugin).dependsOn?.includes(SIGN_IN));
  const { auth } =
    hasPages && !settings.auth ? parseConfig({ auth: { type: 'api-key', secret: randomUUID() } }) : config;
  const engine = await Engine.start(
    { ...config, auth, keepsUserStoreInMemory },
    await createLog(config.log.level),
    { overrides: providers, credential: testCredential },
  );
  const { registry, plugins: loaded, shared } = engine.current.supervisor;
  const containers = [shared, ...loaded.map(({ instance }) => instance?.container)];
  const idle = providers
    .map(tokenOf)
    .find((token) => !containers.some((container) => container?.used.has(token)));
  if (idle) {
    await engine.stop();
    throw badSetup(
      'provider-unused',
      `The provider for ${nameOf(idle)} replaces nothing: no plugin injects or provides it. Remove it, or check its token.`,
    );
  }

  const identify = await authenticatorFor(engine, config);
  const clients: Client[] = [];
  const closing = new AbortController();
  const as: TestHost['as'] = async (given) => {
    const { profile: name, ...who } = { profile, ...given };
    requireProfile(engine.current.profiles.keys(), { profile: name });
    const sender = () => ({ ...toSender(who), profile: name });
    const client = await connectInProcess(engine, { era, sender: sender() });
    clients.push(client);
    return {
      client,
      fetch: async (path, init) =>
        (await import('./fetch-route.js')).fetchRoute(
          engine,
          config,
          identify,
          toSender(who),
          path,
          init,
          closing.signal,
        ),
      async call(name, args, { answers, onProgress, signal } = {}) {
        const script = new Script(answers ?? []);
        const params = { name, arguments: args };
        const options = { onprogress: onProgress, signal };
        const settings: ClientSettings = {
          era,
          sender: sender(),
          capabilities: answers && ASKABLE,
          answer: (question) => script.answer(question),
        };
        const calling = async () => {
          if (engine.current.unnarrowed.get('tool', name)?.task === 'required') {
            const { callAsTask } = await import('./follow-task.js');
            return callAsTask(engine, settings, params, options);
          }
          const own = answers && (await connectInProcess(engine, settings));
          return (own ?? client).callTool(params, options).finally(() => own?.close());
        };
        const result = await calling().finally(() => {
          if (script.failure) throw new Error(`${name} ${script.failure}`);
        });
        const text = result.content.find((block) => block.type === 'text')?.text ?? '';
        return { ...result, text, asked: script.asked };
      },
    };
  };
  const close = async () => {
    closing.abort();
    await Promise.all(clients.map((client) => client.close()));
    await engine.stop();
  };
  const first = await as(caller).catch(async (error) => {
    await close();
    throw error;
  });
  return {
    ...first,
    as,
    close,
    async authenticate(credential) {
      const known = await identify(new Headers({ authorization: `Bearer ${credential}` }));
      if (!known) throw badSetup('usage', "authenticate needs `auth` in createTestHost's options.");
      if (known instanceof Failure)
        throw Object.assign(new Error(known.message), { status: known.details.status });
      return known.tokenInfo;
    },
    get findings() {
      return registry.findings;
    },
    get withheld() {
      return loaded.flatMap((plugin) =>
        registry
          .withheldOf(plugin)
          .map((one) => ({ plugin: plugin.name, kind: one.kind, name: one.name, reason: reasonFor(one) })),
      );
    },
  };
}
