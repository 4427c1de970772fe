// What a nested call gave stays guarded by the inner tool's scopes.
import { definePlugin } from 'flowforge-mcp';
import { expect, it } from 'vitest';
import { startReloadable, textOf } from '../support/clients.js';
import { composite } from '../support/hooks.js';
import { gate, tool } from '../support/test-host.js';
import { TaskClient } from '../tasks/client.js';

const secret = 'ann'.repeat(11);

async function serve(more = {}) {
  const [called, reloaded] = [gate(), gate()];
  const outer = composite(
    'outer',
    async (ctx, catalog) => {
      const text = textOf(await catalog.call('inner', {}, ctx));
      called.open();
      await reloaded.opened;
      return text;
    },
    more,
  );
  const inner = definePlugin({ name: 'inner', tools: [tool('inner', { run: () => 'private' })] });
  const own = definePlugin({ name: 'outer', tools: [outer] });
  const { url, reload } = await startReloadable({
    rules: { 'similar-tools': 'off' },
    auth: { type: 'api-key', keys: [{ name: 'ann', secret, scopes: ['read'] }] },
    plugins: [own, inner],
  });
  return {
    called,
    reloaded,
    client: new TaskClient(url, { authorization: `Bearer ${secret}` }),
    need: (scope: string) => reload({ plugins: [own, { use: inner, scopes: [scope] }] }),
  };
}

it.each([
  ['read', 'private'],
  ['admin', 'This caller lost access to outer, or to a tool that it used, during the call'],
])('a running call, once the inner tool needs %s', async (scope, expected) => {
  const { called, reloaded, client, need } = await serve();
  const calling = client.call('outer');
  await called.opened;
  await need(scope);
  reloaded.open();
  expect(textOf((await calling).result)).toContain(expected);
});

it("a task's result", async () => {
  const { reloaded, client, need } = await serve({ task: 'optional' });
  reloaded.open();
  const id = await client.start('outer');
  expect(await client.textOf(id)).toBe('private');
  await need('admin');
  const refusal = JSON.stringify(await client.ask('get', id));
  expect(refusal).toContain('admin');
  expect(refusal).not.toContain('private');
});
