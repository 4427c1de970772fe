import { expect, test } from 'vitest';
import { runInProcess } from '../../../cli/in-process.js';
import { call, startFake, startLab, startScripted } from './support.js';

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
