import { join } from 'node:path';
import { expect, test } from 'vitest';
import { connectSecond } from '../../support/clients.js';
import { project, ROOT, serveHttp } from '../../support/process.js';

test('under serve --search, a call has one audit line, under the name of the inner tool', async () => {
  const config = { plugins: [join(ROOT, 'test/support/shop.ts')] };
  const host = await serveHttp(['--search'], {
    cwd: project({ '.flowforgerc.json': JSON.stringify(config) }),
  });
  const client = await connectSecond(host.url);

  await client.callTool({
    name: 'call_tool',
    arguments: { name: 'shop_get_price', arguments: { item: 'tea' } },
  });
  await client.callTool({ name: 'call_tool', arguments: { name: 'shop_get_prize' } });
  await client.callTool({ name: 'find_tools', arguments: { query: 'price' } });
  await host.logged(/"tool":"find_tools".*\n/);

  const lines = host.stderr
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));
  expect(lines.filter(({ msg }) => msg === 'audit')).toMatchObject([
    { plugin: 'shop', tool: 'shop_get_price', outcome: 'ok' },
    { asked: 'shop_get_prize', outcome: 'not_found' },
    { tool: 'find_tools', outcome: 'ok' },
  ]);
});
