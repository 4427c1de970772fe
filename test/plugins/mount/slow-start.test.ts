// A command that is alive and has not answered yet, as while uvx or npx downloads its server.
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { definePlugin, defineTool, inject, Publisher, Reporter, Service } from 'flowforge-mcp';
import { expect, onTestFinished, test, vi } from 'vitest';
import { parseConfig } from '../../../core/config/parse.js';
import { createLog } from '../../../core/diagnostics/log.js';
import { Engine } from '../../../core/host/engine.js';
import { survey } from '../../../core/host/survey.js';
import { project } from '../../support/process.js';
import { child } from './gateway.js';

const realTimeout = setTimeout;

/** Polls on the real clock, and leaves the fake one still. */
async function until(isDone: () => unknown): Promise<void> {
  while (!(await isDone())) await new Promise((resolve) => realTimeout(resolve, 5));
}

async function slowHost(entry: object = {}) {
  const folder = project();
  const [WAITS, STARTS] = [join(folder, 'downloaded'), join(folder, 'starts')];
  const mcpServers = { up: { ...child({ WAITS, STARTS, API_TOKEN: 'hunter2' }), lazy: false, ...entry } };
  const config = parseConfig({ plugins: [], mcpServers, limits: { joinMs: 0 } });
  const log = await createLog('info');
  let logged = '';
  const spy = vi.spyOn(process.stderr, 'write').mockImplementation((line) => {
    logged += line;
    return true;
  });
  vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout'] });
  const starting = Engine.start(config, log);
  onTestFinished(async () => {
    vi.useRealTimers();
    await (await starting).stop();
    spy.mockRestore();
  });
  await until(() => existsSync(STARTS));
  vi.advanceTimersByTime(0);
  const engine = await starting;
  const { supervisor } = engine.current;
  const [plugin] = supervisor.plugins.filter(({ name }) => name === 'up');
  if (!plugin) throw new Error('It was not loaded.');
  await until(() => plugin.instance?.report.lines.length);
  return {
    engine,
    log: () => logged,
    state: () => supervisor.stateOf(plugin),
    starts: () => readFileSync(STARTS, 'utf8').trim().split('\n').length,
    finishDownload: () => writeFileSync(WAITS, ''),
  };
}

test('for two minutes it is starting and the log says so, and then it joins', async () => {
  const host = await slowHost();
  await vi.advanceTimersByTimeAsync(120_000);

  expect(await host.state()).toEqual({ state: 'starting' });
  expect(await host.engine.health.isReady()).toBe(true);
  expect(host.log()).toContain(
    'up, which is still starting after 113 s. Its last line of stderr: 50% with [redacted]"',
  );
  host.finishDownload();
  await until(async () => (await host.state()).state !== 'starting');
  expect(host.engine.current.unnarrowed.get('tool', 'up_about')).toBeDefined();
  expect(host.starts()).toBe(1);
  expect(host.log()).not.toMatch(/down|"level":[45]0/);
});

test.each([
  [{}, 180_000],
  [{ startMs: 20_000 }, 20_000],
])('with %j it is down after %d ms, and is probed again at its next start', async (entry, ms) => {
  const host = await slowHost(entry);
  await vi.advanceTimersByTimeAsync(ms);

  expect(await host.state()).toMatchObject({
    state: 'down',
    reason: expect.stringContaining(`${ms} ms (startMs)`),
  });
  host.finishDownload();
  await vi.advanceTimersByTimeAsync(500);
  await until(async () => (await host.state()).state === 'up');
  const [status] = await host.engine.health.statuses();
  expect(status?.stderr).toContain('first: server/discover');
  expect(status?.stderr).not.toContain('first: initialize');
});

/** A source whose start goes on after `init()`, until `finish` is called. */
@Service()
class Late {
  private isUp = false;

  constructor(
    @inject(Reporter) private readonly reporter: Reporter,
    @inject(Publisher) private readonly publisher: Publisher,
  ) {}

  init() {
    const tool = defineTool({ name: 'late', description: 'Comes late.', run: () => 'here' });
    const start = new Promise<void>((resolve) => {
      finish = resolve;
    }).then(() => {
      this.isUp = true;
      this.publisher.publish({ tools: [tool] });
    });
    this.reporter.starting(start);
  }

  health() {
    if (!this.isUp) throw new Error('Not yet.');
  }
}

let finish: (() => void) | undefined;
const late = definePlugin({ name: 'late', foreign: true, sources: [Late] });

test('a command waits for it, and so does a host that requires it', async () => {
  const config = parseConfig({ plugins: [{ use: late, required: true }] });
  const log = await createLog('silent');
  const finishing = async <T>(work: () => Promise<T>) => {
    finish = undefined;
    const result = work();
    await until(() => finish);
    setImmediate(() => finish?.());
    return result;
  };
  const { plugins } = await finishing(() => survey(config, log, 'list'));
  const engine = await finishing(() => Engine.start(config, log));
  onTestFinished(() => engine.stop());

  expect(plugins).toMatchObject([{ state: { state: 'up' }, judged: { length: 1 } }]);
  expect(engine.toolCount).toBe(1);
});

test('neither waits past a limits.loadMs that the config sets', async () => {
  const config = parseConfig({ plugins: [{ use: late, required: true }], limits: { loadMs: 10_000 } });
  const log = await createLog('silent');

  expect((await survey(config, log, 'list')).plugins).toMatchObject([{ state: { state: 'down' } }]);
  await expect(Engine.start(config, log)).rejects.toThrow('Not yet.');
});
