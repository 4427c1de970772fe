import { createServer, type RequestListener } from 'node:http';
import { createInterface } from 'node:readline';
import { PassThrough } from 'node:stream';
import { json } from 'node:stream/consumers';
import { Client } from '@modelcontextprotocol/client';
import { StdioServerTransport } from '@modelcontextprotocol/server/stdio';
import {
  type ConfigInput,
  definePlugin,
  defineResource,
  ExactNumber,
  Notifier,
  reply,
  z,
} from 'flowforge-mcp';
import { pino } from 'pino';
import { onTestFinished, vi } from 'vitest';
import { parseConfig } from '../../../../core/config/parse.js';
import { Stores } from '../../../../core/store/index.js';
import { type HostFlags, RemoteHost } from '../../../../plugins/mount/bridge/host.js';
import { serveOnStdio } from '../../../../plugins/mount/bridge/stdio.js';
import { runInProcess } from '../../../cli/in-process.js';
import { listen } from '../../../support/auth/sockets.js';
import { type Message, MODERN, startHttp } from '../../../support/clients.js';
import { project } from '../../../support/process.js';
import { tool } from '../../../support/test-host.js';

export const KEY = 'k'.repeat(32);
export const AUTH = {
  type: 'api-key',
  keys: [{ name: 'desk', secret: KEY, scopes: ['read'] }],
} as ConfigInput['auth'];
export const LONG = '12345678901234567891';
export const NOTE = 'lab://note';
export const PAGE = '<!doctype html><p>Admin</p>';
const HELLO = {
  protocolVersion: '2025-11-25',
  capabilities: { tools: {} },
  serverInfo: { name: 'old', version: '1' },
};

/** A host with a tool for each feature. `runs` has what its tools did. */
export async function startLab(config: ConfigInput = {}) {
  const runs: string[] = [];
  let notifier: Notifier;
  const lab = definePlugin({
    name: 'lab',
    instructions: 'Use the lab for experiments.',
    providers: [{ token: 'notifier', useFactory: (resolve) => (notifier = resolve(Notifier)) }],
    resources: [defineResource({ uri: NOTE, name: 'note', run: () => 'A note.' })],
    tools: [
      tool('lab_roll', {
        input: z.object({
          sides: z.int().describe('How many sides, e.g. 6.'),
          label: z.string().optional().describe('A label.').meta({ 'x-mcp-header': 'Label' }),
        }),
        run(args, ctx) {
          runs.push('roll');
          ctx.progress(1, 2, 'half way');
          ctx.notify('info', 'rolling');
          return JSON.stringify(args);
        },
      }),
      tool('lab_id', { run: () => reply({ structured: { id: new ExactNumber(LONG) } }) }),
      tool('lab_ask', { run: async (_, ctx) => ((await ctx.confirm('Sure?')) ? 'agreed' : 'refused') }),
      tool('lab_roots', { run: async (_, ctx) => (await ctx.roots())[0]?.name }),
      tool('lab_admin', { scopes: ['admin'], app: { html: PAGE } }),
      tool('lab_task', { task: 'required' }),
      tool('lab_wait', {
        run(_, ctx) {
          runs.push('wait');
          return new Promise((resolve) => ctx.onAbort(() => resolve(runs.push('aborted'))));
        },
      }),
    ],
  });
  const host = await startHttp({
    rules: { 'similar-tools': 'off' },
    ...config,
    plugins: [lab],
    limits: { shutdownMs: 1, ...config.limits },
  });
  return {
    url: host.url,
    runs,
    touch: () => notifier.resourceUpdated(NOTE),
    /** As if it were killed. */
    stop: () => Promise.all([host.hangUp(), host.close()]),
    startAgain: () => startLab({ ...config, http: { ...config.http, port: Number(new URL(host.url).port) } }),
  };
}

export async function startFake(listener: RequestListener): Promise<string> {
  const { port, close } = await listen(createServer(listener));
  onTestFinished(close);
  return `http://127.0.0.1:${port}/mcp`;
}

/** A host with sessions. `onCall` answers any request but `initialize`. */
export async function startScripted(onCall: (message: Message, respond: (body: string) => void) => void) {
  const seen: string[] = [];
  const url = await startFake(async (request, response) => {
    const message = request.method === 'POST' ? ((await json(request)) as Message) : {};
    seen.push(message.method ?? request.method);
    const respond = (body: string) =>
      response
        .writeHead(200, { 'content-type': 'application/json', 'mcp-session-id': 's' })
        .end(`{"jsonrpc":"2.0","id":${message.id},"result":${body}}`);
    if (message.id === undefined) response.writeHead(request.method === 'GET' ? 405 : 202).end();
    else if (message.method === 'initialize') respond(JSON.stringify(HELLO));
    else onCall(message, respond);
  });
  return { url, seen };
}

export function withEnvironment(variables: Record<string, string>): void {
  for (const [name, value] of Object.entries(variables)) vi.stubEnv(name, value);
  onTestFinished(() => void vi.unstubAllEnvs());
}

/** A bridge in this process, on a pair of streams. */
export function startBridge(url: string, key = '', flags: Partial<HostFlags> = {}, token = '') {
  withEnvironment({ FLOWFORGE_MCP_KEY: key, FLOWFORGE_MCP_TOKEN: token });
  const [stdin, stdout, told] = [new PassThrough(), new PassThrough(), [] as string[]];
  const log = pino({ level: 'silent' });
  const config = { ...parseConfig({ plugins: [] }), keepsUserStoreInMemory: true };
  const stores = new Stores(config, log);
  const tell = (text: string) => void told.push(text);
  const host = new RemoteHost(
    { url, ...flags },
    { limits: config.limits, userStore: stores.of('b').user, log, tell },
  );
  const interrupt = new AbortController();
  const stream = async (pieces: AsyncIterable<string>) => {
    for await (const piece of pieces) stdout.write(piece);
  };
  const ended = serveOnStdio(host, { stdin, stream, tell, interrupt });
  onTestFinished(async () => {
    interrupt.abort();
    await ended;
    await stores.close();
  });
  const lines: string[] = [];
  createInterface(stdout).on('line', (line) => lines.push(line));
  const messages = (): Message[] => lines.map((line) => JSON.parse(line));
  return {
    ...{ stdin, told, ended, lines, messages },
    send: (...all: unknown[]) => stdin.write(all.map((one) => `${JSON.stringify(one)}\n`).join('')),
    /** Waits for a message. */
    next: (fits: (message: Message) => unknown) => until(() => messages().find(fits)),
    async connect(era: '2025' | '2026') {
      const versionNegotiation = { mode: era === '2026' ? { pin: MODERN } : ('legacy' as const) };
      const capabilities = { elicitation: { form: {} }, roots: {} };
      const client = new Client({ name: 'test', version: '1' }, { capabilities, versionNegotiation });
      client.setRequestHandler('elicitation/create', () => ({
        action: 'accept',
        content: { confirm: true },
      }));
      client.setRequestHandler('roots/list', () => ({ roots: [{ uri: 'file:///work', name: 'work' }] }));
      // The SDK's stdio client starts a process, but its server transport is the same lines on any streams.
      await client.connect(new StdioServerTransport(stdout, stdin));
      return client;
    },
  };
}

/** In a folder whose config and .env must not be read. */
export function call(url: string, ...args: string[]) {
  const cwd = project({ 'flowforge.config.yaml': '{ broken', '.env': `FLOWFORGE_MCP_KEY=${KEY}` });
  return runInProcess(['call', '--url', url, ...args], { cwd });
}

export function until<T>(condition: () => T) {
  return vi.waitUntil(condition, { timeout: 20_000, interval: 2 });
}
