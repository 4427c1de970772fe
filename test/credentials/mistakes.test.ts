// What an operator is told of the usual mistakes in setting up sign-in and each caller's credentials.
import { join } from 'node:path';
import { createHost, definePlugin } from 'flowforge-mcp';
import { expect, test } from 'vitest';
import { parseConfig } from '../../core/config/parse.js';
import { readConfig } from '../../core/config/read.js';
import { project, run } from '../support/process.js';
import { testHost, tool } from '../support/test-host.js';
import { claim, user } from './support.js';

test.each([
  ['sign-in', 'Set `auth`'],
  ['sign-in/keys', 'managed: true'],
  ['sign-in/blocks', '`store`'],
  ['credentials', 'oauth.perUser'],
])('listing or depending on %s names what turns it on', async (name, fix) => {
  const use = `flowforge-mcp/${name}`;
  expect(() => parseConfig({ plugins: [use] })).toThrow(fix);
  const page = definePlugin({ name: 'page', dependsOn: [use], tools: [tool('page_use')] });
  await expect(createHost({ plugins: [page], log: { level: 'silent' } })).rejects.toThrow(fix);
});

test('a misspelt key of an oidc entry is named', () => {
  const auth = { type: 'oidc', issuer: 'https://id.example.com', client_id: 'host' };
  expect(() => parseConfig({ auth, store: 'store.db' })).toThrow(
    'Unknown key "auth.client_id". Did you mean "clientId"?',
  );
});

const withText = (text: string) =>
  readConfig(join(project({ 'c.json': JSON.stringify({ instructions: `\${${text}}` }) }), 'c.json'));

test.each(['users:T', 'User:T', 'usr:T', 'CALLER:sub', 'caler:sub', ' user:T'])(
  'the near miss %j stops startup',
  async (text) => {
    await expect(withText(text)).rejects.toThrow(`${user('NAME')} or ${claim('CLAIM')}`);
  },
);

test.each(['USER:0:3', 'vault:key'])('%j is no near miss', async (text) => {
  expect((await withText(text)).warnings).toHaveLength(1);
});

test('an unusable claim is refused before a secret in another place is asked for', async () => {
  const crm = { command: process.execPath, args: ['-e', '', claim('team')], env: { TOKEN: user('TOKEN') } };
  const host = await testHost({ mcpServers: { crm }, caller: { claims: { team: '../red' } } });
  await expect.poll(async () => (await host.client.listTools()).tools).toHaveLength(1);
  expect((await host.call('crm_connect')).text).toContain('claim "team"');
});

test('stdio, call and check each say what they cannot do without a caller', async () => {
  const crm = { command: process.execPath, args: ['-e', ''], env: { TOKEN: user('TOKEN') } };
  const auth = { type: 'api-key', managed: true };
  const config = { plugins: [], store: 'store.db', auth, mcpServers: { crm } };
  const cwd = project({ 'c.json': JSON.stringify(config) });
  const cli = (...args: string[]) => run([...args, '--config', 'c.json'], { cwd });
  const [served, called, checked] = await Promise.all([
    cli('serve'),
    cli('call', 'crm_connect'),
    cli('check'),
  ]);
  expect(served.stderr).toMatch(/stdio has no caller.*auth.*crm.*transport: http/);
  expect(called.stderr).toContain('`flowforge-mcp call` have no caller');
  expect(checked.status).toBe(0);
  expect(checked.stdout).toMatch(/"crm".* not checked\. No caller's listing is in the store/);
});
