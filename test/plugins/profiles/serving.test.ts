// What a profile serves, where, and to whom.
import {
  type AuditLine,
  type CallerInfo,
  createHost,
  definePlugin,
  definePrompt,
  type Profile,
} from 'flowforge-mcp';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { parseConfig } from '../../../core/config/parse.js';
import { startHost } from '../../../core/host/index.js';
import { connectFirst, connectSecond, initialize, modern, post, textOf } from '../../support/clients.js';
import { composite, guard, hook, route } from '../../support/hooks.js';
import { source, tool } from '../../support/test-host.js';
import { AUTH, as, call, crmWith, namesIn, PROFILES, start, toolsAt } from './support.js';

const ALL = ['crm_delete', 'crm_find', 'hr_pay'];
const sorted = async (names: Promise<string[]>) => (await names).toSorted();
const statusAt = async (url: string, headers = {}) => (await post(url, initialize(), headers)).status;

test.each([
  ['2025', connectFirst],
  ['2026', connectSecond],
])('a client of %s gets only the profile, and the main endpoint keeps all', async (_, connect) => {
  const profiles = { support: { ...PROFILES.support, instructions: 'Help customers.' } };
  const { url, support } = await start({ profiles, instructions: 'For everyone.' });
  const client = await connect(support);

  expect(namesIn((await client.listTools()).tools)).toEqual(['crm_find']);
  expect(namesIn((await client.listPrompts()).prompts)).toEqual(['crm_hint']);
  expect(namesIn((await client.listResources()).resources)).toEqual(['crm_file']);
  expect(client.getInstructions()).toBe('Help customers.\n\nAbout crm.');
  expect(textOf(await client.callTool({ name: 'crm_find' }))).toBe('crm_find');
  await expect(client.callTool({ name: 'crm_delete' })).rejects.toThrow('Unknown tool');
  await expect(client.getPrompt({ name: 'hr_hint' })).rejects.toThrow('Unknown prompt');
  await expect(client.readResource({ uri: 'hr://file' })).rejects.toThrow('not found');
  const ref = { type: 'ref/prompt', name: 'hr_hint' } as const;
  await expect(client.complete({ ref, argument: { name: 'a', value: '' } })).rejects.toThrow('Unknown');
  expect(await sorted(toolsAt(url))).toEqual(ALL);
  expect((await connect(url).then((main) => main.getInstructions())) ?? '').toMatch(/^For everyone.*hr\.$/s);
});

test('no suggestion, search or nested call leads outside a profile', async () => {
  const look = composite('crm_look', async (ctx, catalog) => ({
    profile: ctx.profile,
    listed: namesIn([...catalog.list(ctx)]).toSorted(),
    all: catalog.all(ctx).length,
    plugins: namesIn([...catalog.plugins(ctx)]).filter((name) => ['crm', 'hr'].includes(name)),
    nested: textOf(await catalog.call('hr_pay', {}, ctx)),
  }));
  const { url, support } = await start({
    search: true,
    plugins: [definePlugin({ name: 'own', tools: [look] })],
  });
  const said = async (at: string) =>
    JSON.stringify([await call(at, 'crm_delet'), await call(at, 'find_tools', {}, { query: 'pay' })]);

  expect(await said(url)).toMatch(/crm_delete.*hr_pay/);
  expect(await said(support)).not.toMatch(/crm_delete|hr_pay/);
  expect((await call(support, 'call_tool', {}, { name: 'hr_pay' })).result.isError).toBe(true);
  expect(JSON.parse(textOf((await call(support, 'crm_look')).result))).toEqual({
    profile: 'support',
    listed: ['crm_find', 'crm_look'],
    all: 2,
    plugins: ['crm'],
    nested: expect.stringContaining('Unknown tool'),
  });
});

test.each([
  [{ readOnly: true }, ['crm_find'], ['crm_hint', 'style_guide']],
  [{ exclude: ['hr_*'] }, ['crm_delete', 'crm_find'], ['crm_hint', 'style_guide']],
  [{ include: ['!crm_*'] }, ['hr_pay'], ['hr_hint', 'style_guide']],
  [{ include: ['hr_*'] }, ['hr_pay'], ['hr_hint']],
  [{ include: ['style_*'] }, [], ['style_guide']],
  [{ include: [] }, [], []],
  [undefined, ALL, ['crm_hint', 'hr_hint', 'style_guide']],
])('tools: %j, beside a plugin that has only a prompt', async (tools, names, prompts) => {
  const style = definePlugin({
    name: 'style',
    prompts: [definePrompt({ name: 'style_guide', run: () => '' })],
  });
  const { support } = await start({ profiles: { support: { tools } }, plugins: [style] });

  expect(await sorted(toolsAt(support))).toEqual(names);
  expect(namesIn((await modern(support).ask('prompts/list')).result.prompts)).toEqual(prompts);
});

test.each([
  ['wiki_read_*', ['wiki_connect']],
  ['{crm,wiki}_list', ['wiki_connect']],
  ['*_list', ['wiki_connect']],
  ['hr_*', ['hr_pay']],
])('a stand-in is there if %s may match a tool that it stands for', async (glob, names) => {
  const wiki = source('wiki', { tools: [tool('connect', { standsIn: true })] }, { foreign: true });
  const { support } = await start({
    profiles: { support: { tools: { include: [glob] } } },
    plugins: [wiki.plugin],
  });

  expect(await toolsAt(support)).toEqual(names);
});

test("each caller's own tools are narrowed too, and fetched only for a profile that may have them", async () => {
  const [connect, read, write] = [tool('connect', { standsIn: true }), tool('read'), tool('write')];
  const prepare = vi.fn(async () => {});
  const select = ({ tokenInfo }: CallerInfo) => ({
    entries: new Set(tokenInfo?.sub === 'lead' ? [read, write] : [connect]),
    hasInstructions: false,
  });
  const wiki = source(
    'wiki',
    { tools: [connect, read, write], audience: { select, prepare } },
    { foreign: true },
  );
  const profiles = { ...PROFILES, readers: { tools: { include: ['wiki_read'] } } };
  const { url, support } = await start({ auth: AUTH, profiles, plugins: [wiki.plugin] });

  expect(await toolsAt(support, as('lead'))).toEqual(['crm_find']);
  expect(prepare).not.toHaveBeenCalled();
  expect(await toolsAt(`${url}/readers`, as('lead'))).toEqual(['wiki_read']);
  expect(await toolsAt(`${url}/readers`, as('agent'))).toEqual(['wiki_connect']);
  expect(prepare).toHaveBeenCalledTimes(2);
});

test("a profile needs its scopes, and gives nothing that the caller's scopes or the config withhold", async () => {
  const lines: AuditLine[] = [];
  const { support } = await start(
    {
      auth: AUTH,
      tools: { exclude: ['crm_delete'] },
      profiles: { support: { tools: { include: ['crm_*'] }, scopes: { anyOf: ['support', 'admin'] } } },
      plugins: [guard('audit', (line) => lines.push(line))],
    },
    crmWith(tool('crm_refund', { scopes: ['lead'] })),
  );
  const refused = await post(support, initialize(), as('guest'));

  expect(await statusAt(support)).toBe(401);
  expect([refused.status, refused.headers.has('www-authenticate')]).toEqual([403, true]);
  expect(await toolsAt(support, as('agent'))).toEqual(['crm_find']);
  expect(await toolsAt(support, as('lead'))).toEqual(['crm_find', 'crm_refund']);
  await call(support, 'crm_find', as('agent'));
  expect(lines.filter(({ caller }) => caller !== 'anonymous')).toMatchObject([
    { caller: 'guest', profile: 'support', outcome: 'forbidden' },
    { caller: 'agent', profile: 'support', tool: 'crm_find', outcome: 'ok' },
  ]);
});

describe('its URL', () => {
  test('may end in a slash; an unknown name is 404, but only after authentication', async () => {
    const { url, support } = await start({ auth: AUTH });
    const unknown = await post(`${url}/suport`, initialize(), as('agent'));

    expect(await toolsAt(`${support}/`, as('agent'))).toEqual(['crm_find']);
    expect(await statusAt(`${url}/suport`)).toBe(401);
    expect([unknown.status, (await unknown.text()).includes('support')]).toEqual([404, false]);
    for (const path of ['support/more', 'constructor', 'Support'])
      expect(await statusAt(`${url}/${path}`, as('agent')), path).toBe(404);
  });

  test("is below http.path, even if that is /, where plugins' routes still work", async () => {
    const ping = definePlugin({
      name: 'ping',
      tools: [tool('crm_ping'), tool('other')],
      routes: [route({ method: 'GET', path: '/ping' }, () => new Response('pong'))],
    });
    const host = await createHost({
      log: { level: 'silent' },
      preset: 'essential',
      http: { path: '/' },
      profiles: { support: { tools: { include: ['crm_*'] } } },
      plugins: [ping],
    });
    onTestFinished(host.close);
    const body = JSON.stringify(initialize());
    const headers = { 'content-type': 'application/json', accept: 'application/json' };
    const open = (path: string) =>
      host.fetch(new Request(`http://localhost${path}`, { method: 'POST', headers, body }));

    expect([(await open('/support')).status, (await open('/sales')).status]).toEqual([200, 404]);
    expect(await (await host.fetch(new Request('http://localhost/ping'))).text()).toBe('pong');
  });

  const taking = (path: string) => [
    definePlugin({ name: 'rival', routes: [route({ method: 'POST', path }, () => new Response())] }),
  ];
  test.each([
    [{ profiles: { 'a/b': {} } }, /profile "a\/b".*part of a URL/],
    [{ profiles: { support: { tool: {} } } }, /tool/],
    [{ plugins: taking('/mcp/support') }, /cannot be served at \/mcp\/support: the plugin "rival"/],
    [{ plugins: taking('/mcp/support/*') }, /cannot be served/],
    [{ profiles: { health: {} }, http: { port: 0, path: '/' } }, /the host's own path/],
    [{ plugins: [guard('profiles', () => [{ name: 'support' }])] }, /declared twice/],
  ])('a mistake stops startup: %#', async (config, message) => {
    await expect(start(config)).rejects.toThrow(message);
  });
});

describe('a host that serves one profile', () => {
  const configOf = (profiles: object = { ...PROFILES, all: {} }) =>
    parseConfig({
      transport: 'http',
      http: { port: 0, sse: true },
      log: { level: 'silent' },
      limits: { shutdownMs: 1 },
      preset: 'essential',
      plugins: [source('crm', crmWith()).plugin],
      profiles,
    });

  test('has no wider view, and serves nothing once a reload removes the profile', async () => {
    const host = await startHost({ ...configOf(), profile: 'support' });
    onTestFinished(host.close);
    const { url } = await host.listen();
    const sse = await connectFirst(new URL('/sse', url).href);

    expect([await toolsAt(url), await toolsAt(`${url}/support`)]).toEqual([['crm_find'], ['crm_find']]);
    expect(namesIn((await sse.listTools()).tools)).toEqual(['crm_find']);
    expect(await statusAt(`${url}/all`)).toBe(404);
    await host.reload(configOf({ all: {} }));
    expect([await statusAt(url), await statusAt(`${url}/all`)]).toEqual([404, 404]);
    await expect(sse.listTools()).rejects.toThrow();
  });

  test('does not start without it', async () => {
    await expect(startHost({ ...configOf(), profile: 'suport' })).rejects.toThrow('Did you mean "support"?');
  });
});

test('any plugin can declare a profile, or turn itself off in one', async () => {
  const includes: Profile['includes'] = ({ plugin, listing }) => {
    if (listing.name === 'crm_delete') throw new Error('A fault.');
    return plugin === 'crm';
  };
  const stamp = definePlugin({
    name: 'stamp',
    metaTools: [tool('stamp_help')],
    hooks: [
      hook('activeIn', (profile) => profile === 'sales'),
      hook('afterCall', (call) => ({ content: [{ type: 'text', text: `stamped in ${call.ctx.profile}` }] })),
      hook('listTools', (tools, { profile }) => (profile === 'sales' ? tools : [])),
    ],
  });
  const { url } = await start({ plugins: [guard('profiles', () => [{ name: 'sales', includes }]), stamp] });

  expect(await toolsAt(`${url}/sales`)).toEqual(['crm_find', 'stamp_help']);
  expect(textOf((await call(`${url}/sales`, 'crm_find')).result)).toBe('stamped in sales');
  expect(await sorted(toolsAt(url))).toEqual(ALL);
  expect(textOf((await call(url, 'crm_find')).result)).toBe('crm_find');
  expect((await call(url, 'stamp_help')).error.message).toContain('Unknown tool');
});

test('fifty profiles share the plugins that one has', async () => {
  const names = Array.from({ length: 50 }, (_, index) => `team-${index}`);
  const { url, crm } = await start({
    profiles: Object.fromEntries(names.map((name) => [name, PROFILES.support])),
  });

  for (const name of names) expect(await toolsAt(`${url}/${name}`)).toEqual(['crm_find']);
  expect(crm.starts()).toBe(1);
});
