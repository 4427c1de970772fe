import { existsSync, readFileSync } from 'node:fs';
import { userInfo } from 'node:os';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { CONFIG_KEY, operator } from './support.js';

test("commands that change access write to a running host's audit file, as the system's user", async () => {
  const { folder, cli, addKey, serve } = operator({ audit: { to: 'audit.jsonl' } });
  const file = join(folder, 'audit.jsonl');
  for (const line of ['keys list', 'blocks', 'keys revoke nobody']) await cli(...line.split(' '));
  expect(existsSync(file)).toBe(false);

  const host = await serve({ audit: { to: file } });
  await host.status(CONFIG_KEY);
  const key = await addKey('ci', '--owner', 'lead@example.com');
  for (const line of ['keys revoke ci', 'block ci', 'unblock ci'])
    expect((await cli(...line.split(' '))).stdout).toBe('');
  await host.status(CONFIG_KEY);

  const text = readFileSync(file, 'utf8');
  const command = { method: 'command', caller: userInfo().username, outcome: 'ok', target: 'ci' };
  expect(
    text
      .trim()
      .split('\n')
      .map((line) => JSON.parse(line)),
  ).toMatchObject([
    { caller: 'deploy' },
    { ...command, command: 'keys add', scopes: ['vault:read'], owner: 'lead@example.com' },
    ...['keys revoke', 'block', 'unblock'].map((name) => ({ ...command, command: name })),
    { caller: 'deploy' },
  ]);
  expect(text).not.toContain(key);
});

test.each([
  [{}, ''],
  [{ audit: { to: 'no-such-folder/audit.jsonl' } }, 'cannot be opened (ENOENT)'],
])('under %j the line goes to stderr, and stdout has only the key', async (config, warning) => {
  const { status, stdout, stderr } = await operator(config).cli('keys', 'add', 'ci', '--scopes', 'a');
  expect([status, stdout]).toEqual([0, expect.stringMatching(/^ffmcp_\w+\n$/)]);
  expect(stderr).toContain('"command":"keys add"');
  expect(stderr).toContain(warning);
});
