// What is under way when a reload replaces a mounted server.
import { expect, onTestFinished, test } from 'vitest';
import { parseConfig } from '../../../core/config/parse.js';
import { startHost } from '../../../core/host/index.js';
import { connectFirst, connectSecond, modern, textOf } from '../../support/clients.js';
import { startFake, text } from './fake.js';
import { eventually } from './gateway.js';

/** `replace` reloads with another header, which makes the host connect anew. */
async function mountReloadable(url: string) {
  const configOf = (tenant: string, more = {}) =>
    parseConfig({
      transport: 'http',
      http: { port: 0 },
      log: { level: 'silent' },
      limits: { shutdownMs: 200 },
      plugins: [],
      mcpServers: { up: { url, headers: { 'x-tenant': tenant }, required: true, ...more } },
    });
  const host = await startHost(configOf('one'));
  onTestFinished(host.close);
  return { ...(await host.listen()), replace: (more = {}) => host.reload(configOf('two', more)) };
}

test.each(['2025', '2026'])('a subscription of %s moves to the new connection', async (era) => {
  const uri = 'a://feed';
  const fake = await startFake({
    'resources/list': () => ({ resources: [{ uri, name: 'feed' }] }),
    'resources/subscribe': () => ({}),
  });
  const { url, replace } = await mountReloadable(fake.url);
  const client = await (era === '2025' ? connectFirst : connectSecond)(url);
  const heard: unknown[] = [];
  client.fallbackNotificationHandler = async ({ params }) => void heard.push(params?.uri);
  await ('listen' in client
    ? client.listen({ resourceSubscriptions: [uri] })
    : client.subscribeResource({ uri }));
  await replace();
  await eventually(() => expect([...fake.sessions.keys()]).toEqual(['s2']));

  await eventually(() => {
    fake.notify('notifications/resources/updated', { uri });
    expect(heard).toContain(uri);
  });
  expect(fake.got('resources/subscribe').at(-1)?.headers['x-tenant']).toBe('two');
});

test('a call that waits for an answer finishes on the old connection, which then closes', async () => {
  const question = { message: 'Sure?', requestedSchema: { type: 'object', properties: {} } };
  const fake = await startFake({
    'tools/call': async (_, peer) => text((await peer.ask('elicitation/create', question)).result.action),
  });
  const { url, replace } = await mountReloadable(fake.url);
  const client = modern(url, { elicitation: {} });
  const { requestState } = (await client.ask('tools/call', { name: 'up_work' })).result;
  await replace();
  const inputResponses = { question: { action: 'accept', content: {} } };

  expect(
    textOf((await client.ask('tools/call', { name: 'up_work', requestState, inputResponses })).result),
  ).toBe('accept');
  expect(fake.got('tools/call')).toHaveLength(1);
  await eventually(() => expect(fake.sessions.has('s1')).toBe(false));
});

test('a link ends when its tool is excluded', async () => {
  const fake = await startFake({
    'tools/call': () => ({ content: [{ type: 'resource_link', uri: 'a://report', name: 'report' }] }),
    'resources/read': ({ uri }) => ({ contents: [{ uri, text: 'Figures' }] }),
  });
  const { url, replace } = await mountReloadable(fake.url);
  const client = await connectSecond(url);
  await client.callTool({ name: 'up_work' });
  await replace();
  expect((await client.readResource({ uri: 'a://report' })).contents).toMatchObject([{ text: 'Figures' }]);
  await replace({ tools: { exclude: ['work'] } });

  await expect(client.readResource({ uri: 'a://report' })).rejects.toMatchObject({ code: -32602 });
});
