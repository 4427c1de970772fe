import { join } from 'node:path';
import { type ConfigInput, createHost, definePlugin, z } from 'flowforge-mcp';
import { afterEach, describe, expect, it, vi } from 'vitest';
import { parseConfig } from '../../core/config/parse.js';
import { readConfig } from '../../core/config/read.js';
import { createLog } from '../../core/diagnostics/log.js';
import { Engine } from '../../core/host/engine.js';
import { project } from '../support/process.js';
import { testHost, tool } from '../support/test-host.js';
import { claim, personal, user } from './support.js';

const OWN = user('KEY');
const SUB = claim('sub');
const auth = { type: 'api-key', secret: 'a-key-that-is-long-enough-0123456789' } as const;
const plain = definePlugin({ name: 'plain', options: z.looseObject({}), tools: [tool('plain_use')] });
const crm = personal('crm', () => 'ran');

afterEach(() => void vi.unstubAllEnvs());

describe('in a YAML config', () => {
  async function filled(options: string) {
    vi.stubEnv('SET', 'value');
    vi.stubEnv('TRICKY', `${OWN} $${SUB}`);
    const text = `instructions: '$${OWN} \${TRICKY}'\nplugins: [{ use: crm, options: { headers: ${options} } }]`;
    const config = await readConfig(join(project({ 'c.yaml': text, key: SUB }), 'c.yaml'));
    expect(config.warnings).toEqual([]);
    expect(config.instructions).toBe(`${OWN} ${OWN} $${SUB}`);
    let result: unknown;
    const use = personal('crm', async (ctx, credentials, { headers }) => {
      result = [credentials.isPersonal(headers), await credentials.fill(headers, ctx)];
      return 'ran';
    });
    const plugins = [{ use, options: config.plugins[0]?.options }];
    await (await testHost({ plugins, caller: { sub: 'ann', secrets: { KEY: 'own' } } })).call('crm_use');
    return result;
  }

  it('they are left for each call, beside variables and as a default', async () => {
    expect(await filled(`['\${SET} ${OWN}', '\${UNSET:-${SUB}}']`)).toEqual([true, ['value own', 'ann']]);
  });

  it("an escape, a variable's value and a file's text stay plain text", async () => {
    const texts = `'$${OWN}', '\${TRICKY}', '\${file:key}'`;
    const expected = [OWN, `${OWN} $${SUB}`, SUB];
    expect(await filled(`[${texts}]`)).toEqual([false, expected]);
    expect(await filled(`[${texts}, '${OWN}', '${SUB} $${SUB}']`)).toEqual([
      true,
      [...expected, 'own', `ann ${SUB}`],
    ]);
  });
});

describe('startup', () => {
  const start = async (config: ConfigInput) => {
    const host = await createHost({
      plugins: [],
      log: { level: 'silent' },
      store: ':memory:',
      auth,
      ...config,
    });
    await host.close();
  };
  const api = (entry: object) => ({ apis: { shop: { spec: './none.json', ...entry } } });

  it.each<[string, ConfigInput]>([
    ['auth.secret: nothing fills', { auth: { ...auth, secret: OWN } }],
    ['instructions: nothing fills', { instructions: SUB }],
    ['url: nothing fills', { mcpServers: { crm: { url: `http://127.0.0.1:1/${SUB}` } } }],
    ['command: nothing fills', { mcpServers: { crm: { command: OWN } } }],
    ['Here they go in: headers, query.', api({ specHeaders: { key: OWN } })],
    ['oauth.clientSecret: nothing fills', api({ oauth: { clientId: 'a', clientSecret: OWN } })],
    ['not in keys', api({ query: { [SUB]: 'a' } })],
    ['fixed cannot take', api({ overrides: { a: { fixed: { b: OWN } } } })],
    ['a plugin that injects Credentials', { plugins: [{ use: plain, options: { a: [{ b: OWN }] } }] }],
    ...[user(''), user('A:-b'), user('a b'), claim('a:-b'), OWN.slice(0, -1)].map(
      (key): [string, ConfigInput] => ['is malformed', { plugins: [{ use: crm, options: { key } }] }],
    ),
  ])('stops for one that nothing would fill: %s', async (message, config) => {
    await expect(start(config)).rejects.toMatchObject({
      id: 'placeholder-misplaced',
      message: expect.stringContaining(message),
    });
  });

  it.each<ConfigInput>([
    { plugins: [{ use: crm, options: { key: OWN } }] },
    { plugins: [{ use: plain, overrides: { plain_use: { fixed: { a: SUB } } } }] },
    api({ oauth: { exchange: true } }),
  ])('stops for an HTTP host that would never know its caller: %#', async (config) => {
    await expect(start({ ...config, auth: undefined })).rejects.toThrow('does not know who is calling');
  });

  it("leaves alone a plugin's own texts, and options that hold themselves", async () => {
    const options: Record<string, unknown> = { text: `$${OWN}` };
    options.self = options;
    const use = definePlugin({ ...plain, instructions: `Write ${OWN}.` });
    await expect(start({ plugins: [{ use, options }] })).resolves.toBeUndefined();
  });
});

it.each<[string, ConfigInput, boolean]>([
  ['a plugin that may ask in its code', { plugins: [crm] }, true],
  [
    'a plugin with pages',
    { plugins: [definePlugin({ ...plain, dependsOn: ['flowforge-mcp/sign-in'] })] },
    true,
  ],
  ['the first without auth', { plugins: [crm], auth: undefined }, false],
  ['a plugin that does not inject Credentials', { plugins: [plain] }, false],
  ["FlowForge's plugin with a shared key", { plugins: [flowforge('shared')] }, false],
  ["FlowForge's plugin with each caller's key", { plugins: [flowforge(OWN)] }, true],
])('the credentials plugin is loaded only if it may be needed: %s', async (_, config, isLoaded) => {
  const engine = await Engine.start(
    parseConfig({ auth, store: ':memory:', ...config }),
    await createLog('silent'),
  );
  const names = engine.current.supervisor.livePlugins.map(({ name }) => name);
  await engine.stop();
  expect(names.includes('flowforge-mcp/credentials')).toBe(isLoaded);
});

function flowforge(apiKey: string) {
  return { use: 'flowforge-mcp/flowforge', options: { apiUrl: 'http://127.0.0.1:1', apiKey } };
}
