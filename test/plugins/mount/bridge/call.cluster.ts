import { expect, test } from 'vitest';
import { AUTH, call, KEY, LONG, startLab, withEnvironment } from './support.js';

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
