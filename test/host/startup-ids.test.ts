import { join } from 'node:path';
import { type ConfigInput, createHost, definePlugin, z } from 'flowforge-mcp';
import { expect, it } from 'vitest';
import { ROOT } from '../support/process.js';
import { tool } from '../support/test-host.js';

const down = { token: 'db', useFactory: () => Promise.reject(new Error('down')) };
const shop = (more = {}) => definePlugin({ name: 'shop', tools: [tool('shop')], ...more });

it.each<[string, string, ConfigInput]>([
  ['config-invalid', 'config', { htp: {} } as never],
  ['plugin-not-found', 'config', { plugins: ['./no-such-plugin'] }],
  [
    'options-invalid',
    'config',
    { plugins: [{ use: shop({ options: z.object({ a: z.int() }) }), options: {} }] },
  ],
  ['audit-unwritable', 'config', { audit: { to: join(ROOT, 'no-such-folder/audit') } }],
  [
    'provider-invalid',
    'config',
    {
      providers: [
        class {
          constructor(readonly lacking: unknown) {}
        },
      ],
    },
  ],
  ['provider-failed', 'config', { providers: [down] }],
  ['plugin-rejected', 'plugin', { plugins: [[tool('terse', { description: '' })]] }],
  ['plugin-start-failed', 'plugin', { plugins: [shop({ providers: [down] })] }],
])('%s has the code %s', async (id, code, config) => {
  const started = createHost({ plugins: [shop()], log: { level: 'silent' }, ...config });
  await expect(started).rejects.toMatchObject({ name: 'StartupError', id, code });
});
