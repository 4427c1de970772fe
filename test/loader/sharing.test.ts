import { definePlugin, inject, OPTIONS, type Plugin, Service, Tool, z } from 'flowforge-mcp';
import { beforeEach, expect, it } from 'vitest';
import { DESCRIPTION } from '../support/shop.js';
import { testHost, tool } from '../support/test-host.js';

let events: string[];
beforeEach(() => {
  events = [];
});

@Service()
class Db {
  readonly name: string;
  constructor(@inject(OPTIONS) options?: { db?: string }) {
    this.name = options?.db ?? 'default';
  }
  init = () => events.push(`open ${this.name}`);
  dispose = () => events.push(`close ${this.name}`);
}

@Service()
class Cache {
  constructor(@inject(Db) readonly db: Db) {}
  init = () => events.push('fill cache');
  dispose = () => events.push('drop cache');
}

@Tool({ name: 'report', description: DESCRIPTION })
class Report {
  constructor(@inject(Cache) private readonly cache: Cache) {}
  run() {
    return this.cache.db.name;
  }
}

const shop = (more: Partial<Plugin> = { exports: [Db] }, db = 'orders') => ({
  use: definePlugin({
    name: 'shop',
    options: z.object({ db: z.string() }),
    providers: [Db],
    tools: [tool(db)],
    ...more,
  }),
  options: { db },
});
const reports = (more: Partial<Plugin> = { dependsOn: ['shop'] }) =>
  definePlugin({ name: 'reports', tools: [Report], ...more });

it("a dependent gets the exporter's instance, starts after it and stops before it", async () => {
  const host = await testHost({ plugins: [reports(), shop()] });
  expect([(await host.call('report')).text, host.findings]).toEqual(['orders', []]);
  await host.close();
  expect(events).toEqual(['open orders', 'fill cache', 'drop cache', 'close orders']);
});

it('the order also holds where the dependent is a source', async () => {
  await (await testHost({ plugins: [reports({ dependsOn: ['shop'], sources: [Cache] }), shop()] })).close();
  expect(events).toEqual(['open orders', 'fill cache', 'drop cache', 'close orders']);
});

it("dependsOn goes by an instance's name, and follows a rename of the only one", async () => {
  const renamed = await testHost({ plugins: [reports(), { ...shop(), name: 'eu' }] });
  expect((await renamed.call('report')).text).toBe('orders');
  const plugins = [reports({ dependsOn: ['us'] }), shop(), { ...shop(undefined, 'other'), name: 'us' }];
  expect((await (await testHost({ plugins })).call('report')).text).toBe('other');
});

it('an optional dependency gives its export if the config has it, and otherwise nothing', async () => {
  @Tool({ name: 'report', description: DESCRIPTION })
  class MaybeReport {
    constructor(@inject(Db, { optional: true }) private readonly db?: Db) {}
    run() {
      return this.db?.name ?? 'none';
    }
  }
  const maybe = reports({ optionalDependsOn: ['shop'], tools: [MaybeReport] });
  const answers = [];
  for (const plugins of [[maybe], [maybe, shop()]])
    answers.push((await (await testHost({ plugins })).call('report')).text);
  expect(answers).toEqual(['none', 'orders']);
  expect(events).toEqual(['open orders']);
});

it("a test's provider replaces an export for both", async () => {
  const providers = [{ token: Db, useValue: { name: 'fake' } }];
  expect((await (await testHost({ plugins: [reports(), shop()], providers })).call('report')).text).toBe(
    'fake',
  );
  expect(events).toEqual(['fill cache']);
});

it.each([
  [{}, {}, 'add exports: [Db] to "shop", and dependsOn: [\'shop\'] to "reports"'],
  [{ exports: [Db] }, {}, 'add dependsOn: [\'shop\'] to "reports"'],
  [{}, { dependsOn: ['shop'] }, 'add exports: [Db] to "shop".'],
])('a second instance by accident is a finding that names the fix: %#', async (ofShop, ofReports, fix) => {
  const { findings } = await testHost({ plugins: [shop(ofShop), reports(ofReports)] });
  expect(findings).toMatchObject([
    { rule: 'shared-service', plugin: 'reports', fix: expect.stringContaining(fix) },
  ]);
});

it('a second instance that is listed in providers is none', async () => {
  const host = await testHost({ plugins: [shop(), reports({ providers: [Db] })] });
  expect([(await host.call('report')).text, host.findings]).toEqual(['default', []]);
});

it.each([
  [[reports({ dependsOn: ['shoq'] }), shop()], 'Did you mean "shop"?'],
  [[reports(), shop({ exports: [Db], dependsOn: ['reports'] })], 'reports → shop → reports'],
  [[reports(), shop({ exports: ['pool'] })], 'needs "pool", which nothing provides'],
])('a mistake in dependsOn or exports starts nothing: %#', async (plugins, message) => {
  await expect(testHost({ plugins })).rejects.toThrow(message);
  expect(events).toEqual([]);
});
