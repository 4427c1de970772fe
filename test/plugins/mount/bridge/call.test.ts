import { expect, test } from 'vitest';
import { runInProcess } from '../../../cli/in-process.js';
import { project } from '../../../support/process.js';
import { AUTH, KEY, LONG, startFake, startLab, startScripted, withEnvironment } from './support.js';

/** In a folder whose config and .env must not be read. */
function call(url: string, ...args: string[]) {
  const cwd = project({ 'flowforge.config.yaml': '{ broken', '.env': `FLOWFORGE_MCP_KEY=${KEY}` });
  return runInProcess(['call', '--url', url, ...args], { cwd });
}

test('prints what a local call prints, and exits as it does', async () => {
  const { url } = await startLab({ auth: AUTH });
  withEnvironment({ FLOWFORGE_MCP_KEY: '', FLOWFORGE_MCP_TOKEN: KEY });
  expect(await call(url, 'lab_roll', 'sides=20', 'label=7')).toEqual({
    status: 0,
    stdout: '{"sides":20,"label":"7"}\n',
    stderr: '[1/2] half way\ninfo: rolling\n',
  });
  const { stdout } = await call(url, 'lab_id', '--json');
  expect(stdout).toContain(`"id": ${LONG}`);
  expect(Object.keys(JSON.parse(stdout)).sort()).toEqual(['content', 'structuredContent']);
  expect(await call(url, 'lab_roots')).toEqual({
    status: 0,
    stdout: expect.stringMatching(/^flowforge-/),
    stderr: '',
  });
  expect(await call(url, 'lab_task')).toMatchObject({ status: 0, stdout: 'lab_task\n' });
  for (const [args, status, message] of [
    [['lab_rol'], 2, /Did you mean "lab_roll"/],
    [['lab_roll', 'sides=many'], 2, /sides takes a whole number/],
    [['lab_roll', '--args', `{"sides":${LONG}}`], 1, /sides/],
    [['lab_ask'], 1, /run this on a terminal/],
    [['lab_admin'], 1, /HTTP 403/],
    [['lab_id', '--mount', 'a.json'], 2, /leave out --mount/],
  ] as const)
    expect(await call(url, ...args)).toEqual({ status, stdout: '', stderr: expect.stringMatching(message) });
});

test('types the arguments of a tool behind search, in a profile, with the key in a header', async () => {
  const profiles = { dice: { search: true, tools: { include: ['lab_roll'] } } };
  const { url } = await startLab({ auth: AUTH, profiles });
  withEnvironment({ FLOWFORGE_MCP_KEY: '', FLOWFORGE_MCP_TOKEN: '' });
  const flags = ['--header', `X-API-Key: ${KEY}`, '--profile', 'dice'];
  expect((await call(url, ...flags, 'lab_roll', 'sides=20', 'label=7')).stdout).toBe(
    '{"sides":20,"label":"7"}\n',
  );
  expect(await call(url, ...flags, 'lab_id')).toMatchObject({ status: 2 });
  expect(await call(url, 'lab_id')).toMatchObject({
    status: 1,
    stderr: expect.stringContaining('Set FLOWFORGE_MCP_KEY'),
  });
});

test('calls a server from before 2026', async () => {
  const tools = [{ name: 'echo', inputSchema: { type: 'object', properties: { n: { type: 'string' } } } }];
  const { url, seen } = await startScripted(({ params }, respond) =>
    respond(JSON.stringify({ tools, content: [{ type: 'text', text: JSON.stringify(params.arguments) }] })),
  );
  expect(await call(url, 'echo', 'n=1')).toEqual({ status: 0, stdout: '{"n":"1"}\n', stderr: '' });
  expect(seen.slice(seen.indexOf('tools/call'))).toContain('DELETE');
});

test('--config is taken, but not offered, where no config is read', async () => {
  const hangsUp = await startFake(({ socket }) => socket.destroy());
  const { stderr } = await call(hangsUp, 'lab_id', '--config', 'a.yaml');
  expect(stderr).toMatch(/^Ignoring --config.*\nNo answer.*write https/);
  expect(stderr).not.toContain('may have run');
  for (const command of ['bridge', 'init']) {
    const help = await runInProcess([command, '--config', 'a.yaml', '--help']);
    expect(help).toMatchObject({ status: 0, stderr: `Ignoring --config: ${command} reads no config.\n` });
    expect(help.stdout).not.toContain('--config');
  }
});

test('says when the host is down', async () => {
  const { url, stop } = await startLab();
  await stop();
  expect(await call(url, 'lab_id')).toMatchObject({
    status: 1,
    stderr: expect.stringContaining('ECONNREFUSED'),
  });
});
