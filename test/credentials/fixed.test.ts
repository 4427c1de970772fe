import { type Call, definePrompt, defineResource, z } from 'flowforge-mcp';
import { expect, it, vi } from 'vitest';
import { guard } from '../support/hooks.js';
import { DESCRIPTION } from '../support/shop.js';
import { source, testHost, tool, toolsOf } from '../support/test-host.js';
import { claim } from './support.js';

const ANN = { claims: { login: 'ann', number: 7 } };
const BOB = { claims: { login: 'bob', number: '8' } };

async function start() {
  const seen: unknown[] = [];
  const subscribed: string[] = [];
  const described = { description: DESCRIPTION };
  const text = z.string().describe('Whose it is, such as "acme".');
  const input = z.object({ owner: text, id: z.int().describe('Which one, such as 7.'), label: text });
  const run = (args: object) => JSON.stringify(args);
  const { plugin } = source(
    'notes',
    {
      tools: [tool('get', { input, run }), tool('get_later', { input, run, task: 'required' })],
      prompts: [
        definePrompt({
          name: 'sum',
          ...described,
          input: z.object({ owner: text, topic: text }),
          run,
          complete: (_, { args }) => [String(args.owner)],
        }),
      ],
      resources: [
        defineResource({
          name: 'note',
          uri: 'notes://{owner}/{title}',
          ...described,
          run,
          subscribe: ({ uri }) => void subscribed.push(uri),
        }),
        defineResource({ name: 'first', uri: 'notes://ann/first', ...described, run: () => 'first' }),
      ],
    },
    { foreign: true },
  );
  const fixed = { owner: claim('login'), id: claim('number'), label: claim('number') };
  const host = await testHost({
    plugins: [
      { use: plugin, prefix: '', overrides: { '*': { fixed } } },
      guard('beforeCall', ({ args }: Call) => void seen.push(args)),
    ],
  });
  return { host, seen, subscribed, ann: await host.as(ANN), bob: await host.as(BOB) };
}

it("a tool, its task and the hooks get each caller's claims, typed by the parameter", async () => {
  const { ann, bob, seen } = await start();
  const expected = { owner: 'ann', id: 7, label: '7' };
  expect(JSON.parse((await ann.call('get')).text)).toEqual(expected);
  expect(seen).toEqual([expected]);
  expect(JSON.parse((await bob.call('get_later')).text)).toEqual({ owner: 'bob', id: 8, label: '8' });
  expect((await bob.call('get', { owner: 'ann' })).text).toContain('the operator has set this');
  expect(await toolsOf(ann)).toEqual(await toolsOf(bob));
  expect((await toolsOf(ann))[0]?.inputSchema.properties).toEqual({});
});

it('a caller without the claim is refused before any hook runs', async () => {
  const { host, seen, subscribed } = await start();
  const { call, client } = await host.as({ scopes: [] });
  expect((await call('get')).text).toContain('claim "login"');
  await expect(client.getPrompt({ name: 'sum', arguments: { topic: 'a' } })).rejects.toThrow('claim "login"');
  await expect(client.readResource({ uri: 'notes://ann/a' })).rejects.toThrow('claim "login"');
  await expect(client.subscribeResource({ uri: 'notes://ann/a' })).rejects.toThrow('claim "login"');
  expect((await host.call('get')).text).toContain('does not know who is calling');
  expect([seen, subscribed]).toEqual([[], []]);
});

it('prompts and completions get them too', async () => {
  const { client } = (await start()).bob;
  const { messages } = await client.getPrompt({ name: 'sum', arguments: { topic: 'a' } });
  expect(messages[0]?.content).toMatchObject({ text: '{"owner":"bob","topic":"a"}' });
  const { completion } = await client.complete({
    ref: { type: 'ref/prompt', name: 'sum' },
    argument: { name: 'topic', value: '' },
    context: { arguments: { owner: 'ann' } },
  });
  expect(completion.values).toEqual(['bob']);
});

it("nobody lists, reads or subscribes to another's URI", async () => {
  const { ann, bob, subscribed } = await start();
  for (const uri of ['notes://ann/a', 'notes://ann/first']) {
    expect((await ann.client.readResource({ uri })).contents).toHaveLength(1);
    await expect(bob.client.readResource({ uri })).rejects.toThrow('the operator has set this');
    await expect(bob.client.subscribeResource({ uri })).rejects.toThrow('the operator has set this');
  }
  await bob.client.subscribeResource({ uri: 'notes://bob/a' });
  await vi.waitFor(() => expect(subscribed).toEqual(['notes://bob/a']));
  expect((await bob.client.listResources()).resources).toEqual([]);
});
