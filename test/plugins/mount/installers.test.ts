// What uvx and npx need of the host, and what servers in other languages list.
import { join } from 'node:path';
import { afterEach, expect, test, vi } from 'vitest';
import { installerVariables } from '../../../plugins/mount/transports/installer-variables.js';
import { connectFirst, textOf } from '../../support/clients.js';
import { project } from '../../support/process.js';
import { startFake, text, tool } from './fake.js';
import { child, mount } from './gateway.js';

afterEach(() => void vi.unstubAllEnvs());

test("a child gets the host's package index without its credentials, unless its entry gives them", async () => {
  const index = 'https://ci:hunter2@packages.example.com/simple';
  const bare = 'https://packages.example.com/simple';
  for (const [name, value] of Object.entries({
    UV_INDEX: `one=${index} ${index}?token=hunter2`,
    UV_INDEX_ONE_PASSWORD: 'hunter2',
    UV_SYSTEM_CERTS: 'true',
    PIP_INDEX_URL: index,
    npm_config_registry: index,
    npm_config_proxy: 'ci:hunter2@proxy.example.com:3128',
    npm_config__authToken: 'hunter2',
  }))
    vi.stubEnv(name, value);
  const gateway = await mount({ up: child(), own: child({ PIP_INDEX_URL: index }) });
  const { env } = await gateway.json('up_about');

  expect(env).toMatchObject({
    UV_INDEX: `one=${bare} ${bare}`,
    UV_SYSTEM_CERTS: 'true',
    PIP_INDEX_URL: bare,
    npm_config_registry: bare,
    npm_config_proxy: 'proxy.example.com:3128',
  });
  expect(JSON.stringify(env)).not.toContain('hunter2');
  expect((await gateway.json('own_about')).env.PIP_INDEX_URL).toContain('[redacted]');
});

test.each([
  [
    'https://dl.example.com/tGqXzRwLpKvBnMsd/acme/python/simple/',
    'https://dl.example.com/REDACTED/acme/python/simple/',
  ],
  ['https://npm.example.com/a1B2c-3dE4f5g/acme#hunter2', 'https://npm.example.com/REDACTED/acme'],
  ['https://example.com/9f86d081884c7d659a2feaa0c55ad015/simple', 'https://example.com/REDACTED/simple'],
  ['one=https://ci:hun/ter@2@example.com/simple', 'one=https://example.com/simple'],
  ['https://ci:hunter2@example.com/feed@Release/simple', 'https://example.com/feed@Release/simple'],
  ['https://example.com:8443/api/v4/projects/12345678/packages/pypi/simple'],
  ['https://example.com/artifactory/api/pypi/pypi-remote-eu1/simple'],
  ['https://example.com/whl/cu121'],
  ['file:///srv/MyCompanyWheels/simple'],
])('the index %s is inherited without a key', (written, inherited = written) => {
  vi.stubEnv('UV_INDEX', written);

  expect(installerVariables().UV_INDEX).toBe(inherited);
});

test('a command that is not on the PATH is looked for where installers put it', async () => {
  const home = project({ '.local/bin/uvx': '' });
  vi.stubEnv('HOME', home);
  const gateway = await mount({ up: { command: 'uvx', env: { PATH: project() } } });

  expect(gateway.log()).toContain(`It is at ${join(home, '.local/bin/uvx')}, which is not on its PATH`);
});

test('a command that is nowhere names what installs it', async () => {
  const { howToStart } = await import('../../../plugins/mount/transports/missing-command.js');
  vi.stubEnv('HOME', project());

  expect(howToStart('uvx', `/opt/homebrew/bin:/usr/local/bin:${join(process.execPath, '..')}`)).toMatch(
    /^Install uv/,
  );
});

test("a pattern in Python's syntax withholds no tool, and its \\w takes any letter", async () => {
  const patterns = { name: '^\\w[\\w ]*$', path: '^\\\\w$', code: '(?i)^[a-z]+\\Z', id: '^a\\_b$' };
  const properties = Object.fromEntries(Object.entries(patterns).map(([key, pattern]) => [key, { pattern }]));
  const { url } = await startFake({
    'tools/list': () => ({ tools: [tool('work', { inputSchema: { type: 'object', properties } })] }),
    'tools/call': () => text('ran'),
  });
  const gateway = await mount({ up: { url } });
  const { tools } = await (await connectFirst(gateway.url)).listTools();

  expect(tools[0]?.inputSchema.properties).toEqual({ ...properties, code: {}, id: { pattern: '^a\\x5fb$' } });
  expect(
    textOf(await gateway.call('up_work', { name: 'Émile Zoë', path: '\\w', code: 'X', id: 'a_b' })),
  ).toBe('ran');
  for (const args of [{ name: 'é;' }, { path: 'é' }, { id: 'ab' }])
    expect(textOf(await gateway.call('up_work', args))).toContain('must match pattern');
});
