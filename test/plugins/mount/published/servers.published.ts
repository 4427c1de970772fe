// Three servers that others wrote, mounted together. Each feature is compared with the same call made directly.
import { mkdtempSync, realpathSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { StreamableHTTPClientTransport, type Transport } from '@modelcontextprotocol/client';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';
import { createHost } from 'flowforge-mcp';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import type { Message } from '../../../support/clients.js';
import { ROOT, writeFiles } from '../../../support/process.js';
import { eventually } from '../gateway.js';
import { recordingClient } from '../recording-client.js';

const SERVERS = ['everything', 'filesystem', 'memory'] as const;
type Name = (typeof SERVERS)[number];

const folder = realpathSync(mkdtempSync(join(tmpdir(), 'flowforge-')));
const files = join(folder, 'files');
const STATIC = 'demo://resource/static/document/features.md';
const ADA = { name: 'Ada', entityType: 'person', observations: ['Wrote the first program'] };
const ANSWERS: Message = {
  'elicitation/create': { action: 'accept', content: { name: 'Ada' } },
  'sampling/createMessage': { role: 'assistant', model: 'm', content: { type: 'text', text: 'Hello' } },
  'roots/list': { roots: [{ uri: `file://${files}`, name: 'files' }] },
};

function entryFor(name: Name, user: string) {
  const program = join(ROOT, `node_modules/@modelcontextprotocol/server-${name}/dist/index.js`);
  const args = name === 'filesystem' ? [program, files] : [program];
  return { command: process.execPath, args, env: { MEMORY_FILE_PATH: join(folder, `${user}.jsonl`) } };
}

const connect = (transport: Transport, isModern = false) => recordingClient(transport, isModern, ANSWERS);

beforeAll(() => writeFiles(files, { 'a.txt': 'één\r\ntwo', 'deep/b.png': 'not quite a picture' }));
afterAll(() => rmSync(folder, { recursive: true, force: true }));

describe.each(['2025', '2026'])('through the host, a %s client', (era) => {
  let host: Awaited<ReturnType<typeof createHost>>;
  let mounted: Awaited<ReturnType<typeof connect>>;
  let direct: Record<Name, typeof mounted>;

  beforeAll(async () => {
    const mcpServers = Object.fromEntries(
      SERVERS.map((name) => [name, { ...entryFor(name, era), required: true }]),
    );
    const limits = { loadMs: 50_000, shutdownMs: 200 };
    host = await createHost({ plugins: [], mcpServers, limits, http: { port: 0 }, log: { level: 'error' } });
    const { url } = await host.listen();
    mounted = await connect(new StreamableHTTPClientTransport(new URL(url)), era === '2026');
    const open = (name: Name) =>
      connect(new StdioClientTransport({ ...entryFor(name, `direct-${era}`), stderr: 'ignore' }));
    direct = Object.fromEntries(await Promise.all(SERVERS.map(async (name) => [name, await open(name)])));
  });
  afterAll(async () => {
    await Promise.all([mounted, ...Object.values(direct)].map(({ client }) => client.close()));
    await host.close();
  });

  /** Makes the request both ways, and gives the answer once they are seen to agree. */
  async function both(server: Name, method: string, params: Message): Promise<Message> {
    const renamed = (named: Message) => (named?.name ? { ...named, name: `${server}_${named.name}` } : named);
    const theirs = await direct[server].send(method, params);
    const ours = await mounted.send(method, { ...renamed(params), ref: renamed(params.ref) });
    expect(ours).toEqual(theirs);
    return ours;
  }

  test.each([
    ['tools/list', 'tools'],
    ['prompts/list', 'prompts'],
    ['resources/list', 'resources'],
    ['resources/templates/list', 'resourceTemplates'],
  ])('gets the same from %s', async (method, key) => {
    // A prefix goes on names and on their mentions, and `execution` is left out.
    const plain = (items: Message[]) =>
      JSON.parse(JSON.stringify(items).replace(/\b(everything|filesystem|memory)_/g, '')).sort(
        (a: Message, b: Message) => a.name.localeCompare(b.name),
      );
    const theirs = await Promise.all(
      SERVERS.map(async (name) => (await direct[name].send(method))[key] ?? []),
    );

    expect(theirs.flat()).not.toEqual([]);
    expect(plain((await mounted.send(method))[key])).toEqual(
      plain(theirs.flat().map(({ execution: _, ...item }) => item)),
    );
  });

  test('gets the instructions', () => {
    const plain = mounted.client.getInstructions()?.replaceAll('everything_', '');

    expect(plain).toContain(direct.everything.client.getInstructions()?.trim());
  });

  test.each<[Name, string, Message]>([
    ['everything', 'echo', { message: 'é \u2028 🙂' }],
    ['everything', 'get-sum', { a: 1.5, b: 2 }],
    ['everything', 'get-tiny-image', {}],
    ['everything', 'get-annotated-message', { messageType: 'error', includeImage: true }],
    ['everything', 'get-structured-content', { location: 'Chicago' }],
    ['everything', 'get-resource-links', { count: 2 }],
    ['everything', 'get-resource-reference', { resourceType: 'Text', resourceId: 3 }],
    ['everything', 'get-roots-list', {}],
    ['everything', 'trigger-sampling-request', { prompt: 'Hi' }],
    ['everything', 'trigger-elicitation-request', {}],
    ['filesystem', 'list_allowed_directories', {}],
    ['filesystem', 'read_text_file', { path: join(files, 'a.txt') }],
    ['filesystem', 'read_media_file', { path: join(files, 'deep/b.png') }],
    ['filesystem', 'write_file', { path: join(files, 'c.txt'), content: 'new' }],
    ['filesystem', 'directory_tree', { path: files }],
    ['memory', 'create_entities', { entities: [ADA] }],
    ['memory', 'search_nodes', { query: 'program' }],
    ['memory', 'read_graph', {}],
  ])('gets the same from %s: %s', async (server, name, args) => {
    const result = await both(server, 'tools/call', { name, arguments: args });

    expect(result.content).not.toHaveLength(0);
    expect(result.isError).toBeFalsy();
    expect(mounted.asked).toEqual(direct.everything.asked);
  });

  test('gets the same failures', async () => {
    const outside = { name: 'read_text_file', arguments: { path: join(folder, 'outside') } };

    expect(await both('filesystem', 'tools/call', outside)).toMatchObject({ isError: true });
    expect(await both('everything', 'prompts/get', { name: 'args-prompt', arguments: {} })).toHaveProperty(
      'error.code',
      -32602,
    );
    expect(
      await both('everything', 'resources/read', { uri: 'demo://resource/dynamic/text/x' }),
    ).toHaveProperty('error');
  });

  test('gets the same prompts, resources and completions', async () => {
    const template = { type: 'ref/resource', uri: 'demo://resource/dynamic/text/{resourceId}' };
    const leaders = {
      ref: { type: 'ref/prompt', name: 'completable-prompt' },
      argument: { name: 'name', value: '' },
      context: { arguments: { department: 'Sales' } },
    };

    expect(
      await both('everything', 'prompts/get', { name: 'args-prompt', arguments: { city: 'Oslo' } }),
    ).toHaveProperty('messages');
    for (const uri of [STATIC, 'demo://resource/dynamic/text/7'])
      expect(await both('everything', 'resources/read', { uri })).toHaveProperty('contents');
    for (const params of [leaders, { ref: template, argument: { name: 'resourceId', value: '4' } }])
      expect((await both('everything', 'completion/complete', params)).completion.values).not.toEqual([]);
  });

  test('can read at once a resource that a call has just made', async () => {
    const args = { name: 'a.gz', data: 'data:text/plain,hello' };
    const { content } = await both('everything', 'tools/call', {
      name: 'gzip-file-as-resource',
      arguments: args,
    });

    expect(await both('everything', 'resources/read', { uri: content[0].uri })).toHaveProperty('contents');
  });

  test('gets the same progress', async () => {
    const firstTwo = async (peer: typeof mounted, name: string) => {
      const reports: Message[] = [];
      const params = { name, arguments: { duration: 0.6, steps: 3 } };
      await peer.send('tools/call', params, { onprogress: (report: Message) => reports.push(report) });
      // The SDK's client drops a report that arrives together with the result.
      return reports.slice(0, 2);
    };
    const theirs = await firstTwo(direct.everything, 'trigger-long-running-operation');

    expect(theirs).not.toEqual([]);
    expect(
      (await firstTwo(mounted, 'everything_trigger-long-running-operation')).slice(0, theirs.length),
    ).toEqual(theirs);
  });

  test('hears of updates to a resource', async () => {
    await direct.everything.client.subscribeResource({ uri: STATIC });
    if (era === '2026') await mounted.client.listen({ resourceSubscriptions: [STATIC] });
    else await mounted.client.subscribeResource({ uri: STATIC });
    await direct.everything.send('tools/call', { name: 'toggle-subscriber-updates', arguments: {} });
    await mounted.send('tools/call', { name: 'everything_toggle-subscriber-updates', arguments: {} });

    for (const { heard } of [direct.everything, mounted])
      await eventually(() => expect(heard.map(({ params }) => params?.uri)).toContain(STATIC));
  });

  test('can call a tool that runs only as a task', async () => {
    const params = { name: 'everything_simulate-research-query', arguments: { topic: 'owls' } };

    expect((await mounted.send('tools/call', params)).content[0].text).toContain('owls');
  });
});
