// Python servers that uvx starts, mounted together. Each feature is compared with the same call made directly.
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, realpathSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { StreamableHTTPClientTransport, type Transport } from '@modelcontextprotocol/client';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';
import { createHost } from 'flowforge-mcp';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { recordingClient } from '../plugins/mount/recording-client.js';
import type { Message } from '../support/clients.js';
import { writeFiles } from '../support/process.js';
import { type Entry, git, shop, TIME } from './entries.js';

const repo_path = realpathSync(mkdtempSync(join(tmpdir(), 'flowforge-')));
const ENTRIES = { time: TIME, git: git(repo_path), shop: shop() };
const ANSWERS = { 'elicitation/create': { action: 'accept', content: { name: 'Ada' } } };
const ERAS = ['2025', '2026'] as const;
const TEA = { name: 'thé vert', size: 'large' };

type Name = keyof typeof ENTRIES;
type Peer = Awaited<ReturnType<typeof recordingClient>>;

const stops: (() => unknown)[] = [];
const urls = { 2025: '', 2026: '', http: '', legacy: '' };
const direct = { 2025: {}, 2026: {} } as Record<(typeof ERAS)[number], Record<Name, Peer>>;

async function connect(transport: Transport, era: string): Promise<Peer> {
  const peer = await recordingClient(transport, era === '2026', ANSWERS);
  stops.push(() => peer.client.close());
  return peer;
}

const environmentOf = ({ env }: Entry) => ({ ...process.env, ...env }) as Record<string, string>;
const connectTo = (url: string, era: string) => connect(new StreamableHTTPClientTransport(new URL(url)), era);

/** With the default limits, whatever the download takes. */
async function host(servers: Record<string, object>): Promise<string> {
  const entries = Object.entries(servers).map(([name, entry]) => [name, { ...entry, required: true }]);
  const mcpServers = Object.fromEntries(entries);
  const made = await createHost({ plugins: [], mcpServers, http: { port: 0 }, log: { level: 'error' } });
  stops.push(() => made.close());
  return (await made.listen()).url;
}

async function shopOverHttp(): Promise<string> {
  const entry = shop('0');
  const server = spawn(entry.command, entry.args, {
    env: environmentOf(entry),
    stdio: ['ignore', 'ignore', 'pipe'],
  });
  const exited = once(server, 'exit');
  stops.push(() => server.kill() && exited);
  let log = '';
  return new Promise((resolve, reject) => {
    server.stderr.on('data', (text) => {
      log += text;
      const [, origin] = /Uvicorn running on (http:\S+) /.exec(log) ?? [];
      if (origin) resolve(`${origin}/mcp`);
    });
    void exited.then(() => reject(new Error(log)));
  });
}

beforeAll(async () => {
  const run = (...args: string[]) =>
    execFileSync('git', ['-c', 'user.name=Lead', '-c', 'user.email=lead@example.com', ...args], {
      cwd: repo_path,
    });
  writeFiles(repo_path, { 'a.txt': 'één\n' });
  for (const args of ['init -q -b main', 'add .', 'commit -q --no-gpg-sign -m First'])
    run(...args.split(' '));
  writeFiles(repo_path, { 'a.txt': 'twee\n' });

  // A server on stdio does not say whose call a log line is for, so only a host's sole client gets it.
  for (const era of ERAS) urls[era] = await host(ENTRIES);
  const url = await shopOverHttp();
  [urls.http, urls.legacy] = await Promise.all([
    host({ shop: { url } }),
    host({ shop: { url, protocol: 2025 } }),
  ]);
  for (const era of ERAS) {
    const open = async ([name, entry]: [string, Entry]) => {
      const transport = new StdioClientTransport({ ...entry, env: environmentOf(entry), stderr: 'ignore' });
      return [name, await connect(transport, era)];
    };
    direct[era] = Object.fromEntries(await Promise.all(Object.entries(ENTRIES).map(open)));
  }
});

afterAll(async () => {
  for (const stop of stops.reverse()) await stop();
  rmSync(repo_path, { recursive: true, force: true });
});

describe.each(ERAS.flatMap((era) => [[era, 'stdio'] as const, [era, 'http'] as const]))(
  'a %s client, with servers on %s',
  (era, transport) => {
    const names: Name[] = transport === 'stdio' ? ['time', 'git', 'shop'] : ['shop'];
    const way = transport === 'stdio' ? era : transport;
    let mounted: Peer;

    beforeAll(async () => {
      mounted = await connectTo(urls[way], era);
    });

    /** Makes the request both ways, and gives the answer once they are seen to agree. */
    async function both(server: Name, method: string, params: Message): Promise<Message> {
      const theirs = await direct[era][server].send(method, params);
      const ours = await mounted.send(
        method,
        params.name ? { ...params, name: nameOf(server, params.name) } : params,
      );
      expect(ours).toEqual(theirs);
      return ours;
    }

    const nameOf = (server: Name, name: string) =>
      name.startsWith(`${server}_`) ? name : `${server}_${name}`;
    const ofThese = <T extends [Name, ...unknown[]]>(cases: T[]) =>
      cases.filter(([name]) => names.includes(name));

    test.each([
      ['tools/list', 'tools'],
      ['prompts/list', 'prompts'],
      ['resources/list', 'resources'],
      ['resources/templates/list', 'resourceTemplates'],
    ])('gets the same from %s', async (method, key) => {
      const byName = (items: Message[]) => Object.fromEntries(items.map(({ name, ...item }) => [name, item]));
      const theirs: Message[] = [];
      for (const server of names)
        for (const item of (await direct[era][server].send(method))[key] ?? [])
          theirs.push(key.startsWith('resource') ? item : { ...item, name: nameOf(server, item.name) });

      expect(theirs).not.toEqual([]);
      expect(byName((await mounted.send(method))[key])).toEqual(byName(theirs));
    });

    test.each(
      ofThese<[Name, string, Message]>([
        ['time', 'get_current_time', { timezone: 'Asia/Tokyo' }],
        [
          'time',
          'convert_time',
          { source_timezone: 'UTC', time: '12:00', target_timezone: 'Asia/Kathmandu' },
        ],
        ['git', 'git_status', { repo_path }],
        ['git', 'git_diff_unstaged', { repo_path, context_lines: 1 }],
        ['git', 'git_log', { repo_path, start_timestamp: null }],
        ['git', 'git_branch', { repo_path, branch_type: 'local' }],
        ['shop', 'order', { item: TEA }],
        ['shop', 'order', { item: TEA, extras: null, due: null }],
        [
          'shop',
          'order',
          { item: TEA, extras: [TEA], due: '2030-01-31', delivery: { kind: 'post', place: [1, 2.5] } },
        ],
        [
          'shop',
          'flatten',
          { category: { name: 'a', children: [{ name: 'b', children: [{ name: 'c' }] }] } },
        ],
        ['shop', 'divide', { a: 1, b: 8 }],
        ['shop', 'chatter', { text: 'é \u2028 🙂' }],
        ['shop', 'photo', {}],
      ]),
    )('gets the same from %s: %s %j', async (server, name, args) => {
      const result = await both(server, 'tools/call', { name, arguments: args });

      expect(result.content).not.toHaveLength(0);
      expect(result.isError).toBeFalsy();
    });

    test.each(
      ofThese<[Name, string, Message]>([
        ['time', 'get_current_time', { timezone: 'Nowhere/Land' }],
        ['git', 'git_show', { repo_path, revision: 'nothing' }],
        ['shop', 'refuse', {}],
        ['shop', 'divide', { a: 1, b: 0 }],
      ]),
    )('gets the same failure from %s: %s', async (server, name, args) => {
      const result = await both(server, 'tools/call', { name, arguments: args });

      expect(result.isError ?? result.error).toBeTruthy();
    });

    test('is refused a wrong argument, in the words of the host', async () => {
      const params = { name: 'order', arguments: { item: { ...TEA, count: 0 } } };
      const ours = await mounted.send('tools/call', { ...params, name: 'shop_order' });

      expect(await direct[era].shop.send('tools/call', params)).toMatchObject({ isError: true });
      expect(ours).toMatchObject({
        isError: true,
        content: [{ text: expect.stringMatching(/item.count: got 0/) }],
      });
    });

    test('gets the same instructions, prompt and resources', async () => {
      expect(mounted.client.getInstructions()).toContain(direct[era].shop.client.getInstructions());
      expect(await both('shop', 'prompts/get', { name: 'thank', arguments: { name: 'Ada' } })).toHaveProperty(
        'messages',
      );
      for (const uri of ['shop://hours', 'shop://orders/7', 'shop://orders/7?unit=g'])
        expect(await both('shop', 'resources/read', { uri })).toHaveProperty('contents');
      expect(await both('shop', 'resources/read', { uri: 'shop://orders/x' })).toHaveProperty('error');
    });

    test('gets the same progress and logs', async () => {
      const pack = async ({ client, send, heard }: Peer, name: string) => {
        const progress: Message[] = [];
        if (era === '2025') await client.setLoggingLevel('info');
        const _meta = era === '2026' ? { 'io.modelcontextprotocol/logLevel': 'info' } : {};
        await send(
          'tools/call',
          { name, arguments: {}, _meta },
          { onprogress: (one: Message) => progress.push(one) },
        );
        const logs = heard.splice(0).filter(({ method }) => method === 'notifications/message');
        return { progress, logs: logs.map(({ params: { level, data } }) => ({ level, data })) };
      };
      const theirs = await pack(direct[era].shop, 'pack');

      expect(theirs).toMatchObject({ progress: { length: 2 }, logs: { length: 2 } });
      expect(await pack(mounted, 'shop_pack')).toEqual(theirs);
    });

    test.each([
      ['ask_again', '2026', way],
      ['ask', '2025', 'legacy'],
    ] as const)(
      'is asked the question of %s, which directly only a %s client can be',
      async (name, own, via) => {
        const [theirs, ours] = [direct[own].shop, await connectTo(urls[via], era)];
        const { content } = await theirs.send('tools/call', { name, arguments: {} });

        expect(content).toMatchObject([{ text: 'Ada' }]);
        expect(await ours.send('tools/call', { name: `shop_${name}`, arguments: {} })).toMatchObject({
          content,
        });
        expect(ours.asked).toEqual(theirs.asked.splice(0));
      },
    );

    test('is told how to mend a tool that needs 2025', async () => {
      const { isError, content } = await mounted.send('tools/call', { name: 'shop_ask', arguments: {} });

      expect(isError).toBe(true);
      expect(content[1].text).toContain('Set "protocol": "2025"');
    });
  },
);
