// An entry's secrets go to `.env`, and come back from there unchanged.
import { execFileSync } from 'node:child_process';
import { existsSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { afterEach, expect, test, vi } from 'vitest';
import { expandPlaceholders } from '../../../../core/config/placeholders.js';
import { moveSecrets, savedVariables } from '../../../../plugins/mount/setup/env-file.js';
import { linesToPaste } from '../../../../plugins/mount/setup/paste.js';
import { project } from '../../../support/process.js';

const KEY = 'hunter2-42';
const GITHUB = `ghp_${'a1B2'.repeat(9)}`;
const entry = { env: { TOKEN: KEY } };
const configIn = (files: Record<string, string> = {}) => join(project(files), 'flowforge.config.yaml');
const beside = (config: string, name: string) => readFileSync(join(config, '..', name), 'utf8');

afterEach(() => void vi.unstubAllEnvs());

test.each([
  [{ env: { CRM_TOKEN: KEY, PORT: 80 } }, { env: { CRM_TOKEN: `\${CRM_TOKEN}`, PORT: 80 } }],
  [{ env: { OWNER_ID: GITHUB } }, { env: { OWNER_ID: `\${CRM_OWNER_ID}` } }],
  [{ env: { PASSWORD: `it's "$\${a}" #1 \\n\nend` } }, { env: { PASSWORD: `\${CRM_PASSWORD}` } }],
  [{ env: { PASSWORD: ' two words ' } }, { env: { PASSWORD: ` \${CRM_PASSWORD} ` } }],
  [{ headers: { Authorization: `Bearer ${KEY}` } }, { headers: { Authorization: `Bearer \${CRM_TOKEN}` } }],
  [{ headers: { 'X-Api-Key': KEY } }, { headers: { 'X-Api-Key': `\${CRM_API_KEY}` } }],
  [{ url: 'https://example.com/?a=1&key=p%2Fq9876' }, { url: `https://example.com/?a=1&key=\${CRM_KEY}` }],
  [{ url: `https://\${HOST}/?token=${KEY}` }, { url: `https://\${HOST}/?token=\${CRM_TOKEN}` }],
  [{ url: `https://me:${KEY}@example.com/` }, { url: `https://\${CRM_LOGIN}@example.com/` }],
  [
    { args: ['--token', KEY, `--api-key=${KEY}`] },
    { args: ['--token', `\${CRM_TOKEN}`, `--api-key=\${CRM_TOKEN}`] },
  ],
  [{ args: ['-c', `run --token ${KEY} -v`] }, { args: ['-c', `run --token \${CRM_TOKEN} -v`] }],
  [{ args: [`postgres://me:${KEY}@db/app`] }, { args: [`postgres://\${CRM_LOGIN}@db/app`] }],
  [
    { oauth: { clientId: 'app', clientSecret: KEY } },
    { oauth: { clientId: 'app', clientSecret: `\${CRM_CLIENTSECRET}` } },
  ],
  [{ headers: { Authorization: `Bearer \${HOST}` } }, { headers: { Authorization: `Bearer \${HOST}` } }],
])('%j', async (given, written) => {
  const file = configIn();
  expect((await moveSecrets(file, 'crm', given)).entry).toEqual(written);
  for (const [name, value] of Object.entries({ ...savedVariables(file), HOST: 'example.com' }))
    vi.stubEnv(name, value);
  expect(expandPlaceholders(written, { file }).value).toEqual(expandPlaceholders(given, { file }).value);
});

test('it takes no name that has another value, or that another entry waits for', async () => {
  vi.stubEnv('CRM_TOKEN_2', 'exported');
  const file = configIn({
    '.env': '# mine\r\nCRM_TOKEN=old',
    'flowforge.config.yaml': `name: \${CRM_TOKEN_3}`,
  });
  for (const _ of ['first', 'again']) await moveSecrets(file, 'crm', entry);
  expect(beside(file, '.env')).toBe(`# mine\r\nCRM_TOKEN=old\r\nCRM_TOKEN_4=${KEY}\r\n`);
  expect(statSync(join(file, '../.env')).mode & 0o777).toBe(0o600);
  expect(existsSync(join(file, '../.gitignore'))).toBe(false);
  const own = await moveSecrets(file, 'flowforge', { env: { API_KEY: KEY } });
  expect(own.variables).toEqual({ MCP_FLOWFORGE_API_KEY: KEY });
});

test('.env is ignored by git, and one that git tracks gets no secret', async () => {
  const file = configIn({ '.env': 'A=1\n', '.gitignore': 'dist' });
  const git = (...args: string[]) => execFileSync('git', args, { cwd: join(file, '..'), stdio: 'ignore' });
  git('init');
  git('add', '--force', '.env');
  await expect(moveSecrets(file, 'crm', entry)).rejects.toThrow('git rm --cached .env');
  expect(beside(file, '.env')).toBe('A=1\n');
  git('rm', '--cached', '.env');
  for (const name of ['crm', 'wiki']) await moveSecrets(file, name, entry);
  expect(beside(file, '.gitignore')).toBe('dist\n.env\n');
});

test('a .env that is a folder stops only an entry with a secret', async () => {
  const file = configIn({ '.env/pyvenv.cfg': '' });
  expect((await moveSecrets(file, 'crm', { command: 'x' })).variables).toEqual({});
  await expect(moveSecrets(file, 'crm', entry)).rejects.toThrow('is a folder');
});

test('the lines to paste give what the placeholders would', () => {
  const args = [`a'b\\"\n`, `x \${A} $\${b}`, `\${B:-none}`, `\${user:KEY}`, ''];
  const lines = linesToPaste([{ path: ['mcpServers', 'my-crm'], value: { args } }]);
  expect(new Function('process', `return {${lines}}`)({ env: { A: '1' } })).toEqual({
    mcpServers: { 'my-crm': { args: [args[0], `x 1 \${b}`, 'none', args[3], ''] } },
  });
});
