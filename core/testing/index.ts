import type { CallToolResult, Client, Progress } from '@modelcontextprotocol/client';
import type { Class } from '../authoring/injection.js';
import type { Plugin, Provider } from '../authoring/plugin.js';
import { parseConfig } from '../config/parse.js';
import type { ConfigInput } from '../config/schema.js';
import { createLog } from '../diagnostics/log.js';
import { badSetup } from '../diagnostics/startup-error.js';
import { Engine } from '../host/engine.js';
import { tokenOf } from '../loader/assemble.js';
import { nameOf } from '../loader/dependencies.js';
import type { Visit } from '../protocol/runtime.js';
import type { Finding, Severities } from '../rules/index.js';
import { connectInProcess } from './connect.js';
import { type Answer, ASKABLE, Script } from './script.js';

export type { Answer };

type Imported = Plugin | readonly Class[];

export interface TestCaller {
  /** Without these there is no authentication, and scopes do not apply. */
  readonly scopes?: readonly string[];
  readonly headers?: Readonly<Record<string, string>>;
  /** `ctx.tokenInfo.sub`, if there are scopes. Default: `test`. */
  readonly sub?: string;
}

export interface TestHostOptions
  extends Pick<ConfigInput, 'middleware' | 'rules' | 'siblings' | 'tools' | 'limits' | 'log'> {
  /** Imported values, never paths, so that the test and the host hold the same classes. */
  readonly plugins: readonly (Imported | Class | { use: Imported; options?: unknown; rules?: Severities })[];
  /** These beat the plugins' own. One that replaces nothing is an error. */
  readonly providers?: readonly Provider[];
  readonly caller?: TestCaller;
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
  /** Rejects if the tool is unknown, the caller lacks a scope, or a question has no answer in the script. */
  call(tool: string, args?: Record<string, unknown>, options?: CallOptions): Promise<TestResult>;
}

export interface TestHost extends TestClient {
  /** The validator's warnings. Its errors make `createTestHost` reject. */
  readonly findings: readonly Finding[];
  as(caller: TestCaller): Promise<TestClient>;
  close(): Promise<void>;
}

/** Validates and starts plugins in this process, and connects a real client to them. */
export async function createTestHost({
  plugins,
  providers = [],
  caller = {},
  ...settings
}: TestHostOptions): Promise<TestHost> {
  const classes = plugins.filter((entry) => typeof entry === 'function');
  const entries = [
    ...plugins.filter((entry) => typeof entry !== 'function'),
    ...(classes.length > 0 ? [classes] : []),
  ];
  const config = parseConfig({ log: { level: 'error' }, ...settings, plugins: entries });
  if (config.plugins.some(({ use }) => typeof use === 'string')) {
    throw badSetup('usage', 'createTestHost takes no paths or package names. Import the plugin and pass it.');
  }
  const engine = await Engine.start(config, await createLog(config.log.level), providers);
  const { shared, plugins: loaded, findings } = engine.current.assembly;
  const containers = [shared, ...loaded.map(({ container }) => container)];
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

  const clients: Client[] = [];
  const as = async (who: TestCaller): Promise<TestClient> => {
    const client = await connectInProcess(engine, {}, toVisit(who));
    clients.push(client);
    return {
      client,
      async call(name, args, { answers, onProgress, signal } = {}) {
        const script = new Script(answers ?? []);
        const calling = answers ? await connectInProcess(engine, ASKABLE, toVisit(who)) : client;
        if (answers) script.attach(calling);
        try {
          const result = await calling.callTool(
            { name, arguments: args },
            { onprogress: onProgress, signal },
          );
          if (script.failure) throw new Error(`${name} ${script.failure}`);
          const text = result.content.find((block) => block.type === 'text')?.text ?? '';
          return { ...result, text, asked: script.asked };
        } finally {
          if (answers) await calling.close();
        }
      },
    };
  };
  const close = async () => {
    await Promise.all(clients.map((client) => client.close()));
    await engine.stop();
  };
  return { ...(await as(caller)), findings, as, close };
}

function toVisit({ scopes, headers = {}, sub = 'test' }: TestCaller): Visit {
  return {
    caller: scopes && {
      id: sub,
      scopes: scopes.includes('*') ? 'all' : new Set(scopes),
      tokenInfo: { scopes, sub, claims: { sub } },
    },
    headers: () => Object.fromEntries(new Headers(headers)),
  };
}
