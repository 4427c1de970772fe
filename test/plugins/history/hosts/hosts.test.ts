import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { definePlugin, type HostStatus, type PluginStatus } from 'flowforge-mcp';
import { expect, it, onTestFinished, vi } from 'vitest';
import { parseConfig } from '../../../../core/config/parse.js';
import { readConfig } from '../../../../core/config/read.js';
import { salvageConfig } from '../../../../core/config/salvage.js';
import { createLog } from '../../../../core/diagnostics/log.js';
import { Stores } from '../../../../core/store/index.js';
import { storedRecord } from '../../../../plugins/history/hosts/record.js';
import { readServed } from '../../../../plugins/history/hosts/served.js';
import { HEARTBEAT_MS, hostTables } from '../../../../plugins/history/hosts/table.js';
import type { HostQueries } from '../../../../plugins/history/hosts/types.js';
import { startHttp } from '../../../support/clients.js';
import { project, ROOT } from '../../../support/process.js';
import { tool } from '../../../support/test-host.js';
import { eventually } from '../../mount/gateway.js';

const HOSTS = 'flowforge-mcp/history/hosts';

async function start(store: string) {
  let hosts!: HostQueries;
  const plugin = definePlugin({
    name: 'shop',
    dependsOn: [HOSTS],
    tools: [tool('buy')],
    providers: [{ token: 'got', useFactory: (resolve) => (hosts = resolve<HostQueries>('history:hosts')) }],
  });
  return { ...(await startHttp({ plugins: [plugin], history: true, store })), hosts };
}

async function withTables<T>(store: string, work: (tables: ReturnType<typeof hostTables>) => Promise<T>) {
  const stores = new Stores(parseConfig({ store }), await createLog('silent'));
  return work(hostTables(stores.of(HOSTS))).finally(() => stores.close());
}

it('hosts see each other, a stopped one leaves only its tools, and a silent one does not count', async () => {
  const store = join(project(), 'store.db');
  const fixture = JSON.parse(readFileSync(join(ROOT, 'test/fixtures/hosts-1.json'), 'utf8'));
  const record = JSON.stringify(fixture);
  const rows = [
    { id: 'a.another-machine.7', seen_at: Date.now(), record },
    { id: 'b.another-machine.8', seen_at: Date.now() - 31_000, record },
  ];
  await withTables(store, (tables) => tables.write((db) => db.insertInto('hosts').values(rows).execute()));
  const [one, two] = [await start(store), await start(store)];
  await eventually(async () =>
    expect(await one.hosts.running()).toMatchObject([
      { url: one.url, isSelf: true },
      { ...fixture, isSelf: false, hasSameConfig: false },
      { url: two.url, isSelf: false, hasSameConfig: true },
    ]),
  );
  await two.close();
  expect(await one.hosts.running()).toHaveLength(2);
  await one.close();
  expect(await withTables(store, (tables) => tables.read(readServed))).toEqual([
    { tool: 'buy', plugin: 'shop' },
  ]);
});

it('a host writes its tools again into a store that was emptied', async () => {
  const store = join(project(), 'store.db');
  const { hosts } = await start(store);
  const served = () => withTables(store, (tables) => tables.read(readServed));
  await eventually(async () => expect(await served()).toHaveLength(1));
  await withTables(store, (tables) =>
    tables.write(async (db) => {
      for (const table of ['hosts', 'served'] as const) await db.deleteFrom(table).execute();
    }),
  );
  const heartbeat = vi.spyOn(Date, 'now').mockReturnValue(Date.now() + HEARTBEAT_MS);
  onTestFinished(() => heartbeat.mockRestore());
  await eventually(async () => expect(await served()).toEqual(await hosts.servedTools()));
});

it('a host knows its own state while the store is damaged', async () => {
  const { hosts, url } = await start(join(project({ 'store.db': 'not a database'.repeat(100) }), 'store.db'));
  expect(await hosts.running()).toMatchObject([{ url, isSelf: true }]);
});

it('a record is bounded, and says how much it leaves out', () => {
  const withheld = Array(5000).fill({ kind: 'tool', name: 'odd', rule: 'lock', reason: 'x'.repeat(3000) });
  const source = { name: 'big', stderr: [], withheld } as unknown as PluginStatus;
  const json = storedRecord({ sources: [source, source] } as unknown as HostStatus);
  const [first] = JSON.parse(json).sources;
  expect([json.length < 256_000, first.withheld.length + first.moreWithheld]).toEqual([true, 5000]);
});

it.each([
  ['a.yaml', 'store: ./a.db\nlimits: { callMs: soon }', './a.db'],
  ['a.yaml', '$import: base.yaml\nunknown: 1', './base.db'],
  ['a.yaml', `name: \${NOT_SET_ANYWHERE}`, undefined],
  ['a.yaml', '# store: ./old.db\nstore: ./a.db # shared\nplugins: [', './a.db'],
  ['a.yaml', `store: \${NOT_SET_ANYWHERE:-./a.db}\nplugins: [`, './a.db'],
  ['a.json', '{"name":"x","store":"./a.db",', './a.db'],
  ['a.mjs', "export default {\n  // store: './old.db',\n  store: './a.db',\n  plugins: [\n};", './a.db'],
  ['a.yaml', 'options:\n  store: main\nstore: ./a.db\nplugins: [', './a.db'],
  ['a.yaml', '$import: bad.yaml\nstore: ./a.db', './a.db'],
  ['a.json', 'nonsense', undefined],
])('the store of a broken %s is found: %j', async (name, text, store) => {
  const file = join(project({ [name]: text, 'base.yaml': 'store: ./base.db', 'bad.yaml': '[' }), name);
  const mistake = await readConfig(file).catch((error) => error);
  expect(mistake).toBeInstanceOf(Error);
  expect(await salvageConfig(mistake, file)).toMatchObject({ file, store });
});

it.each([
  ['a.yaml', `store: \${NOT_SET_ANYWHERE}`],
  ['a.mjs', 'export default { store: process.env.STORE, plugins: [ };'],
])('a store that is in doubt is not guessed: %s', async (name, text) => {
  const mistake = new Error('The mistake in the config.');
  await expect(salvageConfig(mistake, join(project({ [name]: text }), name))).rejects.toBe(mistake);
});
