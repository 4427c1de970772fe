// How Python servers start and stop: slowly, lazily, on an old SDK, and from `add`.
import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';
import { expect, onTestFinished, test } from 'vitest';
import { parseConfig } from '../../core/config/parse.js';
import { createLog } from '../../core/diagnostics/log.js';
import { Engine } from '../../core/host/engine.js';
import { eventually } from '../plugins/mount/gateway.js';
import { recordingClient } from '../plugins/mount/recording-client.js';
import { connectSecond, textOf } from '../support/clients.js';
import { BIN, project, run, serveHttp } from '../support/process.js';
import { type Entry, oldTime, TIME } from './entries.js';

const NOW = { name: 'time_get_current_time', arguments: { timezone: 'UTC' } };

/** Notes each start in the file `starts`, as the id of its process group, and runs `script` first. */
const after = (script: string, { command, args }: Entry): Entry => ({
  command: 'sh',
  args: ['-c', `echo $$ >> starts; ${script}; exec "$@"`, 'sh', command, ...args],
});

function mounting(time: object) {
  const cwd = project({ 'flowforge.config.json': JSON.stringify({ mcpServers: { time } }) });
  const starts = () => readFileSync(join(cwd, 'starts'), 'utf8').trim().split('\n');
  return { cwd, env: { XDG_DATA_HOME: join(cwd, 'data') }, starts };
}

/** A zombie counts as gone: reaping an orphan is up to the machine's init. */
const runningIn = (group: string | undefined) =>
  execFileSync('ps', ['-eo', 'pgid=,stat='], { encoding: 'utf8' })
    .split('\n')
    .filter((line) => new RegExp(`^\\s*${group}\\s+[^Z\\s]`).test(line));

test('lock waits for a download that outlasts limits.loadMs, and says so', async () => {
  const place = mounting(after('echo Downloading pydantic >&2; sleep 10', TIME));
  const { status, stdout, stderr } = await run(['lock'], place);

  expect({ status, starts: place.starts().length }).toEqual({ status: 0, starts: 1 });
  expect(stdout).toContain(NOW.name);
  expect(stderr).toMatch(/waiting for time.*Downloading pydantic/);
  expect(stdout + stderr).not.toMatch(/\bdown\b/);
});

test('a server that reads the probe late still gets 2026', async () => {
  const place = mounting(after('sleep 1.5', TIME));
  const { stderr } = await run(['list'], place);

  expect(stderr).toMatch(/2026-07-28.*time is connected/);
  expect(place.starts()).toHaveLength(1);
});

test.each(['1.6.0', '1.30.0'])('a server on SDK %s, which rejects the probe, is served', async (sdk) => {
  const config = parseConfig({
    plugins: [],
    mcpServers: { time: { ...oldTime(sdk), required: true, lazy: false } },
  });
  const engine = await Engine.start(config, await createLog('silent'));
  const [status] = await engine.health.statuses().finally(() => engine.stop());

  expect(status).toMatchObject({ state: 'up', tools: 2, lastError: undefined });
  expect(status?.stderr.at(-1)).toContain('harmless');
});

test('add tries a server, and a later host lists it and starts it only for a call', async () => {
  const cwd = project();
  const place = { cwd, env: { XDG_DATA_HOME: join(cwd, 'data') } };
  const { command, args } = after(':', TIME);
  const added = await run(['add', 'time', '--', command, ...args], place);
  expect(added).toMatchObject({ status: 0, stdout: expect.stringContaining(NOW.name) });
  const starts = () => readFileSync(join(cwd, 'starts'), 'utf8').trim().split('\n').length;
  const serve = async () => {
    const settings = { command: process.execPath, args: [BIN, 'serve'], cwd, stderr: 'ignore' as const };
    const transport = new StdioClientTransport({ ...settings, env: { ...process.env, ...place.env } });
    const { client } = await recordingClient(transport, false, {});
    onTestFinished(() => client.close());
    await eventually(async () => expect((await client.listTools()).tools).toHaveLength(2));
    return client;
  };
  await (await serve()).close();
  const before = starts();
  const second = await serve();

  expect(starts()).toBe(before);
  expect(textOf(await second.callTool(NOW))).toContain('UTC');
  expect(starts()).toBe(before + 1);
});

test.each(['SIGTERM', 'SIGKILL'] as const)(
  'uvx and its Python end with a host that gets %s',
  async (signal) => {
    const place = mounting({ ...after(':', TIME), required: true });
    const host = await serveHttp([], place);
    expect(textOf(await (await connectSecond(host.url)).callTool(NOW))).toContain('UTC');
    const [group] = place.starts();
    expect(runningIn(group)).not.toEqual([]);
    host.child.kill(signal);

    await eventually(() => expect(runningIn(group)).toEqual([]));
  },
);
