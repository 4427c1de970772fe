import { definePlugin, type Plugin, Service } from 'flowforge-mcp';
import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { connectFirst, startHttp } from '../support/clients.js';
import { capturedLog, gate, namesOf, source, testHost, tool } from '../support/test-host.js';

const SOON = { timeout: 20_000 };
const withDb = (db: object, more: Partial<Plugin> = {}) =>
  definePlugin({
    name: 'shop',
    version: '1.2.3',
    tools: [tool('shop')],
    providers: [{ token: 'db', useValue: db }],
    ...more,
  });
const readiness = async (url: string) => (await fetch(new URL('/ready', url))).status;

function database(isUp: boolean) {
  const db = {
    isUp,
    health() {
      if (!db.isUp) throw new Error('The database is down.');
    },
  };
  return db;
}

describe('a plugin that is not required', () => {
  it('is tried again at growing intervals, and joins when it can', async () => {
    const log = capturedLog();
    const tries: number[] = [];
    const init = () =>
      tries.push(performance.now()) < 3 && Promise.reject(new Error('The database is down.'));
    const plugins = [{ use: withDb({ init }), required: false }, [tool('other')]];
    const { url } = await startHttp({ plugins, log: { level: 'info' } });
    const host = { client: await connectFirst(url) };
    expect(await readiness(url)).toBe(200);
    await expect.poll(() => namesOf(host), SOON).toEqual(['shop', 'other']);
    // A timer is never early, so these hold on a slow machine too.
    expect(tries[1] - tries[0]).toBeGreaterThan(450);
    expect(tries[2] - tries[1]).toBeGreaterThan(950);
    expect(log.matching(/will be tried again/)).toMatchObject([
      { msg: expect.stringContaining('database is down') },
    ]);
    expect(log.matching(/has started/)).toMatchObject([{ plugin: 'shop', version: '1.2.3' }]);
  });

  it('brings along the plugins that depend on it', async () => {
    const db = database(false);
    const reports = definePlugin({ name: 'reports', dependsOn: ['shop'], tools: [tool('reports')] });
    const host = await testHost({ plugins: [reports, withDb({ init: db.health })], onInvalidPlugin: 'skip' });
    expect(await namesOf(host)).toEqual([]);
    db.isUp = true;
    await expect.poll(() => namesOf(host), SOON).toEqual(['reports', 'shop']);
  });

  it('holds up the start for no longer than limits.joinMs, if it is a source', async () => {
    const slow = gate();
    const { plugin } = source(
      'slow',
      { tools: [tool('late')] },
      { providers: [{ token: 'db', useValue: { init: () => slow.opened } }] },
    );
    const host = await testHost({ plugins: [{ use: plugin, required: false }], limits: { joinMs: 0 } });
    expect(await namesOf(host)).toEqual([]);
    slow.open();
    await expect.poll(() => namesOf(host)).toEqual(['late']);
  });

  it('has a service disposed of whose init() ends after it was given up on', async () => {
    const [connected, disposed] = [gate(), gate()];
    let open = 0;
    const db = {
      init: () => connected.opened.then(() => open++),
      dispose() {
        open--;
        disposed.open();
      },
    };
    await testHost({ plugins: [{ use: withDb(db), required: false }], limits: { loadMs: 1 } });
    connected.open();
    await disposed.opened;
    expect(open).toBe(0);
  });
});

describe('a required plugin', () => {
  it('whose init() hangs stops the start, and no file but its own is blamed', async () => {
    @Service()
    class Db {
      init = () => gate().opened;
    }
    const started = testHost({ plugins: [withDb({}, { providers: [Db] })], limits: { loadMs: 20 } });
    await expect(started).rejects.toThrow(
      /Db failed to start: it took more than 20 ms\..* raise limits\.loadMs\.$/,
    );
  });

  it.each([
    [
      new AggregateError([new Error('refused on ::1'), new Error('refused on 127.0.0.1')]),
      'refused on ::1; refused on 127',
    ],
    [Object.create(null), 'cannot be read'],
  ])('whose init() throws something odd still gives a reason: %#', async (thrown, reason) => {
    const started = testHost({ plugins: [withDb({ init: () => Promise.reject(thrown) })] });
    await expect(started).rejects.toThrow(new RegExp(`"db" failed to start: .*${reason}`));
  });
});

it('health() decides /ready for required plugins alone, and each change is logged once', async () => {
  const log = capturedLog();
  const [needed, spare] = [database(true), database(false)];
  const plugins = [withDb(needed), { use: withDb(spare), name: 'spare', prefix: 'spare', required: false }];
  const { url } = await startHttp({ plugins, log: { level: 'info' } });
  expect(await readiness(url)).toBe(200);
  // An answer is cached for half a second. Moving the clock saves the wait.
  const now = performance.now.bind(performance);
  const clock = vi.spyOn(performance, 'now');
  onTestFinished(() => clock.mockRestore());
  needed.isUp = false;
  clock.mockImplementation(() => now() + 500);
  expect(await readiness(url)).toBe(503);
  needed.isUp = true;
  clock.mockImplementation(() => now() + 1000);
  expect(await readiness(url)).toBe(200);
  expect(log.matching(/plugin (loaded|is)/)).toMatchObject([
    { plugin: 'shop', version: '1.2.3' },
    { plugin: 'spare', version: '1.2.3' },
    { plugin: 'spare', msg: 'the plugin is down: The database is down.' },
    { plugin: 'shop', state: 'down' },
    { plugin: 'shop', state: 'up' },
  ]);
});
