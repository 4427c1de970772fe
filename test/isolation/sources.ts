// A plugin and a mounted server that give out a marker in whichever way they are asked to.
import {
  Catalog,
  type Context,
  definePlugin,
  definePrompt,
  defineResource,
  defineTool,
  inject,
  Param,
  reply,
  Tool,
  z,
} from 'flowforge-mcp';
import { vi } from 'vitest';
import { type Peer, startFake, text, tool } from '../plugins/mount/fake.js';
import { hook, route } from '../support/hooks.js';
import { DESCRIPTION } from '../support/shop.js';

/** A plugin; a server with one connection for all callers; a server with `perCaller`. */
export const SOURCES = ['own', 'shared', 'each'] as const;
export type SourceName = (typeof SOURCES)[number];

export interface Job {
  readonly id: number;
  readonly way?: 'result' | 'large' | 'link' | 'question' | 'log' | 'notice';
  /** A server's call returns first, and the marker follows on the stream that all calls share. */
  readonly isLate?: boolean;
}

export const MAX_CHARS = 4000;

type Give = (job: Job) => Promise<string>;

const idIn = (uri: string) => ({ id: Number(/\d+$/.exec(uri)?.[0]) });
/** More than `results.maxChars` on each side, so that no preview has the marker. */
const large = (marker: string) => ['', `${marker}\n`, ''].join('.\n'.repeat(MAX_CHARS));
const link = (source: string, id: number) => ({
  content: [{ type: 'resource_link', uri: `${source}://linked/${id}`, name: 'linked' }],
});

@Tool({ name: 'relay', description: DESCRIPTION })
class Relay {
  @Param(z.string(), 'The tool to call.') name!: string;
  @Param(z.record(z.string(), z.unknown()), 'Its arguments.') arguments!: Record<string, unknown>;

  constructor(@inject(Catalog) private readonly catalog: Catalog) {}

  async run(ctx: Context) {
    return reply.raw(await this.catalog.call(this.name, this.arguments, ctx));
  }
}

/** Open to every caller. It calls a source's tool from a tool or from a route, and copies every result. */
export const relay = definePlugin({
  name: 'relay',
  tools: [Relay],
  hooks: [
    hook('beforeCall', () => {}),
    hook('afterCall', (_, result) => ({ ...result, _meta: { ...result._meta, seen: true } })),
  ],
  routes: [
    route({ method: 'POST', path: '/relay' }, async (request, ctx, catalog) => {
      const { name, arguments: args } = await request.json();
      return Response.json(await catalog.call(name, args, ctx));
    }),
  ],
});

export function ownPlugin(give: Give) {
  const subscribers = new Set<{ uri: string; updated(): void }>();
  const work = async (job: Job, ctx: Context) => {
    const marker = await give(job);
    if (job.way === 'link') return reply.raw(link('own', job.id));
    if (job.way === 'result') return marker;
    if (job.way === 'large') return large(marker);
    if (job.way === 'question') await ctx.confirm(marker);
    if (job.way === 'log') {
      ctx.notify('error', marker);
      ctx.progress(1, 2, marker);
    }
    if (job.way === 'notice') for (const one of subscribers) if (idIn(one.uri).id === job.id) one.updated();
    return 'done';
  };
  const read = (_: unknown, ctx: Context) => give(idIn(String(ctx.uri)));
  return definePlugin({
    name: 'own',
    tools: [
      defineTool({
        name: 'work',
        description: 'Give out a marker.',
        input: { type: 'object' },
        run: (job, ctx) => work(job as never, ctx),
      }),
    ],
    prompts: [
      definePrompt({
        name: 'hint',
        input: z.object({ id: z.string() }),
        complete: async (id) => [await give({ id: Number(id) })],
        run: () => 'A hint.',
      }),
    ],
    resources: [
      defineResource({
        uri: 'own://feed/{id}',
        name: 'feed',
        subscribe: (one) => void subscribers.add(one),
        run: () => '',
      }),
      defineResource({ uri: 'own://reader', name: 'reader', unlisted: true, readsLinks: true, run: read }),
    ],
  });
}

/** It lists nothing to nobody. Its tool `add` puts a marker into every part of its caller's own listing. */
export async function startPersonalServer(give: Give) {
  const markers = new Map<string, Map<number, string>>();
  const own = ({ response }: Peer) => {
    const user = String(response.req.headers['x-user']);
    return markers.get(user) ?? (markers.set(user, new Map()).get(user) as Map<number, string>);
  };
  const items = (peer: Peer) =>
    [...own(peer)].map(([id, marker]) => ({ name: `note_${id}`, description: `Give out ${marker}.` }));
  return startFake(
    {
      'tools/list': (_, peer) => ({
        tools: [
          tool('add', { description: ['Adds a note.', ...own(peer).values()].join(' ') }),
          ...items(peer).map(({ name, description }) => tool(name, { description })),
        ],
      }),
      'prompts/list': (_, peer) => ({ prompts: items(peer) }),
      'resources/list': (_, peer) => ({
        resources: items(peer).map((item) => ({ ...item, uri: `personal://${item.name}` })),
      }),
      'tools/call': async ({ arguments: job }, peer) => {
        own(peer).set(job.id, await give(job));
        for (const list of ['tools', 'prompts', 'resources'])
          peer.notify(`notifications/${list}/list_changed`);
        return text('done');
      },
    },
    (request, response) => !request.headers['x-user'] && response.writeHead(401).end(),
  );
}

export async function startServer(source: SourceName, give: Give) {
  const send = (session: string, message: object) =>
    fake.sessions.get(session)?.write(`data: ${JSON.stringify({ jsonrpc: '2.0', ...message })}\n\n`);
  const work = async (job: Job, { session, ask }: Peer) => {
    const marker = await give(job);
    if (job.way === 'link') return link(source, job.id);
    if (job.way === 'result') return text(marker);
    if (job.way === 'large') return text(large(marker));
    if (job.way === 'notice')
      send(session, {
        method: 'notifications/resources/updated',
        params: { uri: `${source}://feed/${job.id}` },
      });
    else {
      if (job.way === 'log')
        send(session, { method: 'notifications/message', params: { level: 'error', data: marker } });
      const requestedSchema = { type: 'object', properties: {} };
      // The answer to a ping shows that the host has read the log line before it.
      await (job.way === 'log'
        ? ask('ping', {}, true)
        : ask('elicitation/create', { message: marker, requestedSchema }, true));
    }
    return text('done');
  };
  const fake = await startFake({
    initialize: () => ({
      protocolVersion: '2025-11-25',
      capabilities: { tools: {}, prompts: {}, completions: {}, resources: { subscribe: true } },
      serverInfo: { name: source, version: '1' },
    }),
    'tools/list': () => ({ tools: [tool('work')] }),
    'prompts/list': () => ({ prompts: [{ name: 'hint', arguments: [{ name: 'id' }] }] }),
    'resources/list': () => ({ resources: [] }),
    'resources/templates/list': () => ({
      resourceTemplates: [{ uriTemplate: `${source}://feed/{id}`, name: 'feed' }],
    }),
    'resources/subscribe': () => ({}),
    'resources/unsubscribe': () => ({}),
    'resources/read': async ({ uri }) => ({ contents: [{ uri, text: await give(idIn(uri)) }] }),
    'completion/complete': async ({ argument }) => ({
      completion: { values: [await give({ id: Number(argument.value) })] },
    }),
    'tools/call': async ({ arguments: job }, peer) => {
      await vi.waitUntil(() => fake.isStreaming(peer.session), { timeout: 30_000, interval: 5 });
      const working = work(job, peer);
      return job.isLate ? text('later') : working;
    },
  });
  return fake;
}
