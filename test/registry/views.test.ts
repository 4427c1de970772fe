import { type ConfigInput, definePlugin, definePrompt, defineResource } from 'flowforge-mcp';
import { describe, expect, it, onTestFinished } from 'vitest';
import { parseConfig } from '../../core/config/parse.js';
import { startHost } from '../../core/host/index.js';
import type { Entry } from '../../core/model/entry.js';
import { View } from '../../core/registry/view.js';
import { connectFirst, connectSecond, textOf } from '../support/clients.js';
import { namesOf, source, tool } from '../support/test-host.js';

const KEY = 'the-key-of-the-sales-team';
const resource = (name: string, uri: string, more = {}) =>
  defineResource({ name, uri, run: () => name, ...more });
const without = (...names: string[]) => new View(({ listing }) => !names.includes(listing.name));

async function start(config: ConfigInput) {
  const host = await startHost(
    parseConfig({
      transport: 'http',
      http: { port: 0 },
      log: { level: 'silent' },
      limits: { shutdownMs: 1 },
      rules: { 'similar-tools': 'off' },
      ...config,
    }),
  );
  onTestFinished(host.close);
  const { url } = await host.listen();
  const { current } = host.engine;
  const { registry } = current.supervisor;
  /** Has the host serve its plugins through these views, each inside the one before. */
  const serve = (...views: View[]) => {
    const narrowed = views.reduce((snapshot, view) => snapshot.view(view), registry.snapshot);
    current.snapshots = { snapshotFor: () => narrowed, unnarrowed: registry.snapshot, hasProfiles: false };
    return url;
  };
  return { serve, registry };
}

describe.each([
  ['2025', connectFirst],
  ['2026', connectSecond],
])('for a client of %s', (_, connect) => {
  it('what a view leaves out is not listed, called or read, and other views keep it', async () => {
    const shop = source('shop', {
      tools: [tool('kept'), tool('hidden')],
      prompts: [definePrompt({ name: 'hidden', run: () => '' })],
      resources: [resource('hidden', 'shop://hidden')],
    });
    const { serve } = await start({ plugins: [shop.plugin] });
    const client = await connect(serve(without('hidden')));
    expect(await namesOf({ client })).toEqual(['kept']);
    expect([(await client.listPrompts()).prompts, (await client.listResources()).resources]).toEqual([
      [],
      [],
    ]);
    expect(textOf(await client.callTool({ name: 'kept' }))).toBe('kept');
    await expect(client.callTool({ name: 'hidden' })).rejects.toThrow('Unknown tool');
    await expect(client.getPrompt({ name: 'hidden' })).rejects.toThrow('Unknown prompt');
    await expect(client.readResource({ uri: 'shop://hidden' })).rejects.toThrow('not found');

    const other = await connect(serve(without('kept')));
    expect(textOf(await other.callTool({ name: 'hidden' }))).toBe('hidden');
    expect(shop.starts()).toBe(1);
  });

  it('a view has its own instructions, then those of the plugins that are left in it', async () => {
    const plugins = ['sales', 'legal'].map((name) =>
      definePlugin({ name, instructions: `About ${name}.`, tools: [tool(name)] }),
    );
    const { serve } = await start({ plugins, instructions: 'For all.' });
    const told = async (view: View) => (await connect(serve(view))).getInstructions();
    expect(await told(new View(({ owner }) => owner.name === 'sales', 'For sales.'))).toBe(
      'For sales.\n\nAbout sales.',
    );
    expect(await told(without('sales'))).toBe('For all.\n\nAbout legal.');
  });
});

it('a view gives back nothing that an outer view, the config or scopes keep from a caller', async () => {
  const needs = (name: string, scope: string) => tool(name, { scopes: [scope] });
  const { serve } = await start({
    plugins: [
      [
        tool('unscoped'),
        needs('legal', 'legal'),
        ...['kept', 'outer', 'excluded'].map((name) => needs(name, 'sales')),
      ],
    ],
    tools: { exclude: ['excluded'] },
    unscoped: 'deny',
    auth: { type: 'api-key', keys: [{ name: 'sales', secret: KEY, scopes: ['sales'] }] },
  });
  const client = await connectSecond(serve(without('outer'), new View(() => true)), {}, { 'X-API-Key': KEY });
  expect(await namesOf({ client })).toEqual(['kept']);
  for (const name of ['outer', 'excluded', 'unscoped'])
    await expect(client.callTool({ name })).rejects.toThrow('Unknown tool');
  await expect(client.callTool({ name: 'legal' })).rejects.toThrow(/scope/i);
});

it.each(['doc://secret', 'doc://{id}'])(
  'no broader resource is read in place of a hidden %s',
  async (uri) => {
    const resources = [
      resource('hidden', uri),
      resource('broader', 'doc://{+path}'),
      resource('any', 'any://all', { unlisted: true, covers: () => true }),
    ];
    const { serve } = await start({ plugins: [source('docs', { resources }).plugin] });
    const client = await connectSecond(serve(without('hidden')));
    await expect(client.readResource({ uri: 'doc://secret' })).rejects.toThrow('not found');
    expect((await client.readResource({ uri: 'doc://a/b' })).contents).toMatchObject([{ text: 'broader' }]);
  },
);

it("an App's page leaves a view with its tool, or by itself", async () => {
  const tools = [
    tool('own', { app: { html: '<p>Own' } }),
    tool('relayed', { _meta: { ui: { resourceUri: 'ui://page' } } }),
  ];
  const { serve } = await start({
    plugins: [source('shop', { tools, resources: [resource('page', 'ui://page')] }).plugin],
  });
  const readable = async (view: View) => {
    const client = await connectSecond(serve(view));
    const reads = await Promise.allSettled(
      ['ui://shop/own', 'ui://page'].map((uri) => client.readResource({ uri })),
    );
    return reads.map(({ status }) => status === 'fulfilled');
  };
  expect(await readable(without('own'))).toEqual([false, true]);
  expect(await readable(without('relayed'))).toEqual([true, false]);
  expect(await readable(new View(({ kind }) => kind === 'tool'))).toEqual([false, false]);
});

it('a view does not allow an entry that was looked up outside it', async () => {
  const { registry } = await start({ plugins: [[tool('kept'), tool('hidden')]] });
  const narrowed = registry.snapshot.view(without('hidden'));
  const allows = (name: string) => narrowed.allows(undefined, registry.snapshot.get('tool', name) as Entry);
  expect([allows('kept'), allows('hidden')]).toEqual([true, false]);
});

it('after a publish, a view is asked only about the plugin that published', async () => {
  const [busy, quiet] = [
    source('busy', { tools: [tool('old')] }),
    source('quiet', { tools: [tool('same')] }),
  ];
  const { serve, registry } = await start({ plugins: [busy.plugin, quiet.plugin] });
  let asked: string[] = [];
  const view = new View(({ listing }) => asked.push(listing.name) > 0 && listing.name !== 'hidden');
  serve(view);
  asked = [];
  busy.publish({ tools: [tool('new'), tool('hidden')] });
  expect(await namesOf({ client: await connectSecond(serve(view)) })).toEqual(['new', 'same']);
  expect(asked).toEqual(['new', 'hidden']);
  expect(registry.snapshot.view(view)).toBe(registry.snapshot.view(view));
});
