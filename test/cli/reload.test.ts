import { readFileSync, renameSync } from 'node:fs';
import { join } from 'node:path';
import { ResourceUpdatedNotificationSchema } from '@modelcontextprotocol/sdk/types.js';
import { expect, test } from 'vitest';
import { connectFirst, modern, textOf } from '../support/clients.js';
import { project, serveHttp, writeFiles } from '../support/process.js';
import { DESCRIPTION } from '../support/shop.js';

const SOON = { timeout: 25_000 };
const plugin = `
  import { setTimeout } from 'node:timers/promises';
  import { definePlugin, inject, OPTIONS, Service, Tool, z } from 'flowforge-mcp';
  @Service() class Db {
    isOpen = false;
    constructor(@inject(OPTIONS) readonly options: { word: string }) {}
    init() { if (this.options.word === 'down') throw new Error('No database.'); this.isOpen = true; }
    dispose() { this.isOpen = false; console.error('closed ' + this.options.word); }
  }
  @Tool({ name: 'say', description: '${DESCRIPTION}' })
  class Say {
    constructor(readonly db: Db) {}
    async run() { await setTimeout(5); return this.db.isOpen ? this.db.options.word : 'closed'; }
  }
  export default definePlugin({ name: 'say', options: z.object({ word: z.string() }), tools: [Say] });`;
const config = (word: string, more = {}) => ({
  'flowforge.config.json': JSON.stringify({ plugins: [{ use: './say.ts', options: { word } }], ...more }),
});

test('SIGHUP swaps the config with no failed call, keeps a bad one out, and reopens the audit file', async () => {
  const audit = { to: 'audit.jsonl' };
  const cwd = project({ 'say.ts': plugin, ...config('one', { audit }) });
  const host = await serveHttp([], { cwd });
  const [session, stateless] = [await connectFirst(host.url), modern(host.url)];
  const said: string[] = [];
  let isDone = false;
  const callers = [
    () => session.callTool({ name: 'say' }),
    async () => (await stateless.ask('tools/call', { name: 'say' })).result,
  ].map(async (call) => {
    while (!isDone) said.push(await call().then(textOf).catch(String));
  });
  const hangUp = (files: Record<string, string>, logged: RegExp) => {
    writeFiles(cwd, files);
    host.child.kill('SIGHUP');
    return host.logged(logged);
  };

  await expect.poll(() => said, SOON).toContain('one');
  await hangUp(config('two', { audit }), /closed one/);
  await hangUp(config('down', { audit }), /not reloaded.*No database/);
  renameSync(join(cwd, 'audit.jsonl'), join(cwd, 'audit.1'));
  await hangUp({ 'flowforge.config.json': '{' }, /not reloaded.*flowforge\.config\.json/);
  const calls = said.length;
  await expect.poll(() => said.length, SOON).toBeGreaterThan(calls + 4);
  isDone = true;
  await Promise.all(callers);
  host.child.kill('SIGTERM');

  expect(await host.exited).toBe(0);
  expect([...new Set(said), said.at(-1)]).toEqual(['one', 'two', 'two']);
  const [rotated, fresh] = ['audit.1', 'audit.jsonl'].map(
    (file) => readFileSync(join(cwd, file), 'utf8').match(/"ok"/g)?.length,
  );
  expect(Number(rotated) + Number(fresh)).toBe(said.length);
});

const packaged = (version: string) => ({
  'node_modules/extra/package.json': JSON.stringify({
    name: 'extra',
    version,
    type: 'module',
    main: 'index.js',
  }),
  'node_modules/extra/index.js': `import { defineTool } from 'flowforge-mcp';
      export const extra = defineTool({ name: 'extra', description: '${DESCRIPTION}', run: () => '${version}' });`,
});

test('--watch follows a file that a placeholder names, and says that an upgraded package needs a restart', async () => {
  const cwd = project({
    'say.ts': plugin,
    'secrets/word': 'one',
    'flowforge.config.yaml': `plugins: [extra, { use: ./say.ts, options: { word: "\${file:secrets/word}" } }]`,
    ...packaged('1.0.0'),
  });
  const host = await serveHttp(['--watch'], { cwd });
  const say = async () => textOf((await modern(host.url).ask('tools/call', { name: 'say' })).result);
  writeFiles(cwd, { ...packaged('1.10.0'), 'secrets/word': 'two' });
  await expect.poll(say, SOON).toBe('two');
  await host.logged(/the upgrade of extra needs a restart/);
  expect(host.stderr).not.toContain('"reloaded"');
});

test.each([
  ['the config', `import { extra } from 'extra'; export default { plugins: [[extra]] };`],
  ['a plugin', `export default { plugins: ['./own.ts'] };`],
])('a reload says that a package which %s imports has been upgraded', async (_, config) => {
  const cwd = project({
    'flowforge.config.ts': config,
    'own.ts': `export { extra } from 'extra';`,
    ...packaged('1.0.0'),
  });
  const host = await serveHttp([], { cwd });
  writeFiles(cwd, packaged('1.10.0'));
  host.child.kill('SIGHUP');
  await host.logged(/the upgrade of extra needs a restart/);
  expect(host.stderr).not.toContain('"reloaded"');
});

const stayer = { name: 'stayer', secret: 'stayer', scopes: [] };
const leaver = { name: 'leaver', secret: 'leaver', scopes: [] };
const auth = (...keys: object[]) => ({ auth: { type: 'api-key', keys }, limits: { loadMs: 600_000 } });
const statusFor = async (url: string, key: string) =>
  (await fetch(url, { method: 'POST', headers: { 'X-API-Key': key } })).status;

test('a revoked key stops working, whatever else is wrong in the same reload', async () => {
  const cwd = project({ 'say.ts': plugin, ...config('one', auth(leaver, stayer)) });
  const host = await serveHttp([], { cwd });
  const outcomes = () => host.stderr.match(/not reloaded|"reloaded"/g) ?? [];
  const isIn = async (key: string) => (await statusFor(host.url, key)) !== 401;
  const hangUp = async (settings: object) => {
    const before = outcomes().length;
    writeFiles(cwd, config('one', settings));
    host.child.kill('SIGHUP');
    await expect.poll(() => outcomes().length, SOON).toBe(before + 1);
    return {
      isRefused: outcomes().at(-1) === 'not reloaded',
      leaver: await isIn('leaver'),
      stayer: await isIn('stayer'),
    };
  };
  const restore = async () =>
    expect(await hangUp(auth(leaver, stayer))).toEqual({ isRefused: false, leaver: true, stayer: true });
  const revoked = { isRefused: true, leaver: false, stayer: true };

  for (const [name, mistake] of Object.entries({
    'a plugin fails': { plugins: [{ use: './say.ts', options: { word: 'down' } }] },
    'an import is missing': { $import: './gone.json' },
    'a key is unknown': { pluggins: [] },
    'a variable is unset': { instructions: `\${TEST_UNSET}` },
  })) {
    expect(await hangUp({ ...auth(stayer), ...mistake }), name).toEqual(revoked);
    // A config that is refused never turns auth off.
    expect(await hangUp(mistake), name).toEqual(revoked);
    await restore();
  }
  for (const [name, keys] of Object.entries({
    'it was the last': [],
    "another key's variable is not set": [stayer, { name: 'new', secret: `\${NOT_SET}`, scopes: [] }],
    'another key has a typo': [stayer, { name: 'new', secert: 'new' }],
  })) {
    expect(await hangUp(auth(...keys)), name).toEqual({ ...revoked, stayer: keys.length > 0 });
    await restore();
  }
});

test('a revoked key does not wait for a plugin to load, and a new one does', async () => {
  const cwd = project({ 'say.ts': plugin, ...config('one', auth(leaver)) });
  const host = await serveHttp([], { cwd });
  writeFiles(cwd, { 'say.ts': `await new Promise(() => {});\n${plugin}`, ...config('one', auth(stayer)) });
  host.child.kill('SIGHUP');

  await expect.poll(() => statusFor(host.url, 'leaver'), SOON).toBe(401);
  expect(await statusFor(host.url, 'stayer')).toBe(401);
});

test('a revoked key does not wait for an earlier reload', async () => {
  const cwd = project({ 'say.ts': plugin, ...config('one', auth(leaver, stayer)) });
  const host = await serveHttp([], { cwd });
  writeFiles(cwd, { 'say.ts': `console.error('stuck'); await new Promise(() => {});\n${plugin}` });
  host.child.kill('SIGHUP');
  await host.logged(/stuck/);
  writeFiles(cwd, config('one', auth(stayer)));
  host.child.kill('SIGHUP');

  await expect.poll(() => statusFor(host.url, 'leaver'), SOON).toBe(401);
  expect(await statusFor(host.url, 'stayer')).not.toBe(401);
});

test('an earlier reload does not bring back a key that was revoked while it ran', async () => {
  const cwd = project({ 'say.ts': plugin, ...config('one', auth(leaver, stayer)) });
  const host = await serveHttp([], { cwd });
  const wait = `console.error('stuck'); await new Promise((go) => process.once('SIGUSR2', go));`;
  writeFiles(cwd, { 'say.ts': `${wait}\n${plugin}` });
  host.child.kill('SIGHUP');
  await host.logged(/stuck/);
  writeFiles(cwd, config('one', auth(stayer)));
  host.child.kill('SIGHUP');
  await expect.poll(() => statusFor(host.url, 'leaver'), SOON).toBe(401);
  writeFiles(cwd, { 'flowforge.config.json': '{ "half' });
  host.child.kill('SIGUSR2');
  await host.logged(/not reloaded/);

  expect(await statusFor(host.url, 'leaver')).toBe(401);
  expect(await statusFor(host.url, 'stayer')).not.toBe(401);
});

/** A host whose one key has a session, and the means to reload it with another config. */
async function withSession(
  source: string,
  settings: (isLater: boolean) => { scopes: string[]; entry?: object },
) {
  const files = (isLater: boolean) => {
    const { scopes, entry } = settings(isLater);
    const auth = { type: 'api-key', keys: [{ ...stayer, scopes }] };
    return { 'flowforge.config.json': JSON.stringify({ auth, plugins: [{ use: './shop.mjs', ...entry }] }) };
  };
  const cwd = project({ 'shop.mjs': source, ...files(false) });
  const host = await serveHttp([], { cwd });
  const client = await connectFirst(host.url, {}, { 'X-API-Key': 'stayer' });
  const reload = () => {
    writeFiles(cwd, files(true));
    host.child.kill('SIGHUP');
    return host.logged(/"reloaded"/);
  };
  return { host, client, reload };
}

const shop = `
  import { definePlugin, defineResource, defineTool, Notifier } from 'flowforge-mcp';
  let notifier;
  const tool = (name, run) => defineTool({ name, description: '${DESCRIPTION}', run });
  export default definePlugin({
    name: 'shop',
    providers: [{ token: 'keeper', useFactory: (resolve) => (notifier = resolve(Notifier)) }],
    resources: [defineResource({ name: 'orders', uri: 'shop://{tenant}', run: () => 'orders' })],
    tools: [
      tool('work', ({}, ctx) => {
        if (ctx.meta.waits) return console.error('waiting') ?? new Promise(() => {});
        for (const tenant of ['rival', 'acme']) notifier.resourceUpdated('shop://' + tenant);
      }),
    ],
  });`;

test('a session whose key loses a scope ends, and its running call with it', async () => {
  const { host, client, reload } = await withSession(shop, (isLater) => ({ scopes: isLater ? [] : ['a'] }));
  const running = client.callTool({ name: 'work', _meta: { waits: true } }).catch(String);
  await host.logged(/waiting/);
  await reload();

  expect(await running).toContain('The session ended');
  await expect(client.ping()).rejects.toThrow('no such session');
});

test('a subscription goes silent once a reload has fixed its variable to another value', async () => {
  const { client, reload } = await withSession(shop, (isLater) => ({
    scopes: [],
    entry: isLater ? { overrides: { orders: { fixed: { tenant: 'acme' } } } } : {},
  }));
  const heard: string[] = [];
  client.setNotificationHandler(
    ResourceUpdatedNotificationSchema,
    ({ params }) => void heard.push(params.uri),
  );
  for (const uri of ['shop://rival', 'shop://acme']) await client.subscribeResource({ uri });
  await reload();
  await client.callTool({ name: 'work' });

  await expect.poll(() => heard, SOON).toContain('shop://acme');
  expect(heard).toEqual(['shop://acme']);
});
