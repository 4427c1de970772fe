// A server repeats the key that it was given.
import { describe, expect, test } from 'vitest';
import { allOf, type Message, modern, textOf } from '../../support/clients.js';
import { type Handlers, startFake, text, tool } from './fake.js';
import { mount } from './gateway.js';

const KEY = 'sk/Live+9f8e7d6c5b4a=';
const MASK = '[redacted]';

async function mountEcho(handlers: Handlers) {
  const { url } = await startFake(handlers);
  const headers = { Authorization: `Bearer ${KEY}`, 'X-Status': 'published' };
  return mount({ up: { url, headers } }, { log: { level: 'debug' } });
}

describe('it reaches neither the caller nor the log', () => {
  const echo = `bad key ${KEY}`;
  test.each<[string, Handlers['tools/call']]>([
    ['in a result', () => ({ ...text(echo), structuredContent: { [KEY]: [echo] }, _meta: { echo } })],
    ['in an error', () => Promise.reject({ code: -31000, message: echo, data: { echo } })],
    [
      'in a link',
      () => ({
        content: [{ type: 'resource_link', name: 'a', uri: `a://b?key=${encodeURIComponent(KEY)}` }],
      }),
    ],
    [
      'in a question',
      (_, peer) =>
        peer.ask('elicitation/create', {
          message: echo,
          requestedSchema: { type: 'object', properties: {} },
        }),
    ],
    [
      'in a log line and in progress',
      ({ _meta }, peer) => {
        peer.notify('notifications/message', { level: 'error', data: { echo } });
        peer.notify('notifications/progress', {
          progressToken: _meta.progressToken,
          progress: 1,
          message: echo,
        });
        return text('done');
      },
    ],
  ])('%s', async (_, answer) => {
    const gateway = await mountEcho({ 'tools/call': answer });
    const _meta = { progressToken: 1, 'io.modelcontextprotocol/logLevel': 'debug' };
    const sent = modern(gateway.url, { elicitation: {} }).send('tools/call', { name: 'up_work', _meta });
    const received = JSON.stringify(await allOf(sent));

    expect(received).toContain(MASK);
    expect(received + gateway.log()).not.toContain('9f8e7d6c5b4a');
  });

  test('in a listing', async () => {
    const gateway = await mountEcho({
      'tools/list': () => ({ tools: [tool('work', { description: echo })] }),
    });

    expect((await gateway.client.listTools()).tools[0]?.description).toBe(`bad key ${MASK}`);
  });

  test('in a file, which is left out', async () => {
    const data = Buffer.from(`PNG ${KEY} end`).toString('base64');
    const gateway = await mountEcho({
      'tools/call': () => ({ content: [{ type: 'image', mimeType: 'image/png', data }] }),
    });

    expect(textOf(await gateway.call('up_work'))).toContain('holds a credential');
  });
});

test('a setting that is no secret stays in the data', async () => {
  const posts: Message = { status: 'published', note: 'Bearer of news' };
  const gateway = await mountEcho({ 'tools/call': () => text(posts) });

  expect(await gateway.json('up_work')).toEqual(posts);
});

test('a key that the operator has fixed is masked too', async () => {
  const inputSchema = { type: 'object', properties: { api_key: { type: 'string' } } };
  const { url } = await startFake({
    'tools/list': () => ({ tools: [tool('work', { inputSchema })] }),
    'tools/call': ({ arguments: args }) => text(args),
  });
  const gateway = await mount({ up: { url, overrides: { work: { fixed: { api_key: KEY } } } } });

  expect(await gateway.json('up_work')).toEqual({ api_key: MASK });
});

test('a page whose URI holds the key is read under the masked URI', async () => {
  const own = `ui://map/page?key=${KEY}`;
  const { client } = await mountEcho({
    'tools/list': () => ({ tools: [tool('work', { _meta: { ui: { resourceUri: own } } })] }),
    'resources/read': ({ uri }) => ({ contents: [{ uri, text: String(uri === own) }] }),
  });

  expect((await client.readResource({ uri: `ui://map/page?key=${MASK}` })).contents).toMatchObject([
    { text: 'true' },
  ]);
});

test('a whole command line in "command" is reported without its key', async () => {
  const gateway = await mount({ up: { command: `no-such-program --token ${KEY}` } });

  expect(gateway.log()).toContain(`--token ${MASK}`);
  expect(gateway.log()).not.toContain(KEY);
});
