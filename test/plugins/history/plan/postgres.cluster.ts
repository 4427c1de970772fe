import { expect, onTestFinished, test } from 'vitest';
import { createPostgres } from '../../../examples/postgres.js';
import { KEY } from '../../../store/open.js';
import { tool } from '../../../support/test-host.js';
import { PAYLOADS, record, shop } from './support.js';

test('a role that may only select can plan', async () => {
  const server = await createPostgres('create role reader login');
  onTestFinished(() => server.remove());
  await server.start();
  const plugins = [shop(tool('read', { input: { type: 'object', properties: { id: { type: 'number' } } } }))];
  const calls = [1, 2, 3].map((id) => ({ name: 'read', args: { id } }));
  const { plan } = await record({ plugins, store: server.url, storeKey: KEY, ...PAYLOADS }, calls);
  await server.query('grant select on all tables in schema public to reader');
  const store = Object.assign(new URL(server.url), { username: 'reader' }).href;

  const found = await plan({ store, policies: [{ action: 'approve', by: 'lead', when: 'args.id > 1' }] });

  expect(found).toMatchObject({ rows: ['anonymous read 2 needs_approval'], unjudged: 0 });
});
