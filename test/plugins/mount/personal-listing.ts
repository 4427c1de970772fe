// A server that lists only to people with a token, and a project that mounts it with each caller's own.
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Writable } from 'node:stream';
import { onTestFinished } from 'vitest';
import { type LockFlags, lock } from '../../../core/cli/lock/index.js';
import { readConfig } from '../../../core/config/read.js';
import { startHost } from '../../../core/host/index.js';
import { user } from '../../credentials/support.js';
import { type Message, modern, textOf } from '../../support/clients.js';
import { project } from '../../support/process.js';
import { Browser } from '../../support/sign-in/browser.js';
import { type Peer, startFake, text, tool } from './fake.js';
import { as, TWO_KEYS } from './gateway.js';

export const tokenOf = (name: string) => `token-${name}-0123456789`;

/** `lists` gives a person's lists and instructions. Nobody is refused, unless it gives something for `undefined` too. */
export async function startCrm(lists: (name: string | undefined) => Message | undefined = usual) {
  const nameIn = (authorization = '') => /^Bearer token-(\w+)-/.exec(authorization)?.[1];
  const nameOf = ({ response }: Peer) => nameIn(response.req.headers.authorization);
  const list = (field: string) => (_: unknown, peer: Peer) => ({
    [field]: lists(nameOf(peer))?.[field] ?? [],
  });
  const fake = await startFake(
    {
      initialize: (_, peer) => ({
        protocolVersion: '2025-11-25',
        capabilities: { tools: { listChanged: true }, prompts: {}, resources: {} },
        serverInfo: { name: 'crm', version: '1' },
        instructions: lists(nameOf(peer))?.instructions,
      }),
      'tools/list': list('tools'),
      'prompts/list': list('prompts'),
      'resources/list': list('resources'),
      'resources/read': ({ uri }, peer) => ({ contents: [{ uri, text: `read by ${nameOf(peer)}` }] }),
      'tools/call': ({ name, arguments: args }, peer) =>
        text(`${name} ${JSON.stringify(args)} as ${nameOf(peer)}`),
    },
    ({ headers }, response) => !lists(nameIn(headers.authorization)) && response.writeHead(401).end(),
  );
  return { ...fake, entry: { url: fake.url, headers: { authorization: `Bearer ${user('TOKEN')}` } } };
}

function usual(name: string | undefined): Message | undefined {
  return name ? { tools: [tool('whoami')] } : undefined;
}

export function mountedCrm(entry: object, config = {}) {
  const folder = project();
  const file = join(folder, 'config.json');
  const configure = (crm: object, more = {}) =>
    writeFileSync(
      file,
      JSON.stringify({
        ...TWO_KEYS,
        log: { level: 'silent' },
        transport: 'http',
        http: { port: 0 },
        store: 'store.db',
        limits: { shutdownMs: 10, joinMs: 30_000, loadMs: 30_000 },
        plugins: [],
        mcpServers: { crm },
        ...config,
        ...more,
      }),
    );
  configure(entry);
  return {
    folder,
    file,
    configure,
    lockText: () => readFileSync(join(folder, 'flowforge.lock.json'), 'utf8'),
    async lock(flags: LockFlags = {}) {
      let report = '';
      const output = new Writable({
        write(chunk, _, done) {
          report += chunk;
          done();
        },
      });
      return { status: await lock([], { config: file, ...flags }, output), report };
    },
    async serve() {
      const host = await startHost(await readConfig(file));
      onTestFinished(host.close);
      const { url } = await host.listen();
      const reload = async () => host.reload(await readConfig(file));
      return { url, close: host.close, reload, ann: person(url, 'ann'), bob: person(url, 'bob') };
    },
  };
}

function person(url: string, name: string) {
  const browser = new Browser();
  const ask = (method: string, params: Message = {}) => modern(url).ask(method, params, as(name));
  const call = async (tool: string, args = {}): Promise<string> => {
    const { result, error } = await ask('tools/call', { name: tool, arguments: args });
    return error ? (error.message ?? error) : textOf(result);
  };
  const tools = async (): Promise<Message[]> => (await ask('tools/list')).result.tools;
  /** Follows the link in this text, or else in the connect tool's answer. */
  const connect = async (said?: string, value = tokenOf(name)) => {
    const first = await browser.open(/http\S+/.exec(said ?? (await call('crm_connect')))?.[0] ?? '');
    const field = /<input[^>]*type="password"[^>]*>/.exec(first.html)?.[0].match(/name="(\w+)"/)?.[1] ?? '';
    const key = as(name).authorization.replace('Bearer ', '');
    const page = field === 'value' ? first : await browser.submit(first, { [field]: key });
    await browser.submit(page, { value }, 'Save');
  };
  const disconnect = async () => browser.submit(await browser.open(new URL('/account', url)), {}, 'Delete');
  return { ask, call, tools, connect, disconnect, names: async () => (await tools()).map((one) => one.name) };
}
