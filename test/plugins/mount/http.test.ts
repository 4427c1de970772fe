import type { ServerResponse } from 'node:http';
import { describe, expect, test } from 'vitest';
import { connectSecond, textOf } from '../../support/clients.js';
import { startFake, text } from './fake.js';
import { as, eventually, mount, TWO_KEYS } from './gateway.js';

const JSON_TYPE = { 'content-type': 'application/json' };
const EVENTS = { 'content-type': 'text/event-stream' };
const FULL = { code: -32602, message: 'That training session is full' };

/** Answers a call with these bytes. The host uses a request's id as its progress token. */
const answering = (write: (response: ServerResponse, id: number) => unknown) => ({
  'tools/call': ({ _meta }: Record<string, { progressToken: number }>, peer: { response: ServerResponse }) =>
    write(peer.response, Number(_meta?.progressToken)),
});
const resultOf = (id: number, said: string) => JSON.stringify({ jsonrpc: '2.0', id, result: text(said) });

test.each([400, 401, 404])(
  "a call's own error with HTTP %i is passed on, and the call runs once",
  async (status) => {
    const fake = await startFake(
      answering((response, id) =>
        response.writeHead(status, JSON_TYPE).end(JSON.stringify({ id, error: FULL })),
      ),
    );
    const gateway = await mount({ up: { url: fake.url } });

    await expect(gateway.call('up_work')).rejects.toThrow(FULL.message);
    expect(fake.got('tools/call')).toHaveLength(1);
  },
);

test.each([
  [404, /HTTP 404/],
  [421, /HTTP 421/],
  [302, /HTTP 302.*may have run/],
  [303, /HTTP 303.*may have run/],
])('a call that gets HTTP %i in a living session is not sent again', async (status, message) => {
  const fake = await startFake(
    answering((response) => response.writeHead(status, { location: '/mcp' }).end()),
  );
  const gateway = await mount({ up: { url: fake.url } });

  expect(textOf(await gateway.call('up_work'))).toMatch(message);
  expect(fake.got('tools/call')).toHaveLength(1);
});

test('a broken stream is resumed from its last event, and not sent again if the session has gone', async () => {
  let isForgotten = false;
  const fake = await startFake(
    answering((response, id) => response.writeHead(200, EVENTS).end(`id: ${id}\nretry: 1\ndata:\n\n`)),
    ({ headers }, response) => {
      const id = Number(headers['last-event-id']);
      if (!id) return undefined;
      if (isForgotten) return response.writeHead(404).end();
      return response.writeHead(200, EVENTS).end(`data: ${resultOf(id, 'resumed')}\n\n`);
    },
  );
  const gateway = await mount({ up: { url: fake.url } });

  expect(textOf(await gateway.call('up_work'))).toBe('resumed');
  isForgotten = true;
  expect(textOf(await gateway.call('up_work'))).toContain('may have run');
  expect(fake.got('tools/call')).toHaveLength(2);
});

test.each(['\n', '\r\n', '\r'])('events whose lines end in %j are read, even byte by byte', async (end) => {
  const fake = await startFake(
    answering(async (response, id) => {
      response.writeHead(200, EVENTS);
      const lines = ['\ufeff: hello', '', 'event: message', `data: ${resultOf(id, 'Müller €')}`, '', ''];
      for (const byte of Buffer.from(lines.join(end)))
        await new Promise((resolve) => response.write(Buffer.of(byte), resolve));
      response.destroy();
    }),
  );

  expect(textOf(await (await mount({ up: { url: fake.url } })).call('up_work'))).toBe('Müller €');
});

test.each([
  ['application/json; charset=iso-8859-1', /^Müller$/],
  ['application/json', /not UTF-8.*may have run/],
])('Latin-1 as %s is never garbled', async (type, expected) => {
  const fake = await startFake(
    answering((response, id) =>
      response.writeHead(200, { 'content-type': type }).end(resultOf(id, 'Müller'), 'latin1'),
    ),
  );

  expect(textOf(await (await mount({ up: { url: fake.url } })).call('up_work'))).toMatch(expected);
});

test('a 307 is followed within the origin, and nothing goes to another', async () => {
  const other = await startFake();
  const fake = await startFake({}, ({ url }, response) => {
    const location = { '/moved': '/mcp', '/away': other.url }[url ?? ''];
    return location && response.writeHead(307, { location }).end();
  });
  const at = (path: string) => ({ url: new URL(path, fake.url).href });
  const gateway = await mount({ moved: at('/moved'), away: at('/away') });

  expect(await gateway.names()).toEqual(['moved_work']);
  expect(gateway.log()).toMatch(/away is down.*not followed/);
  expect(other.sessions.size).toBe(0);
});

test('each connection gets its own cookies back', async () => {
  let count = 0;
  const fake = await startFake({}, ({ headers }, response) => {
    if (!headers.cookie) response.setHeader('set-cookie', `route=${++count}`);
  });
  const entry = { url: fake.url, perCaller: true };
  const gateway = await mount({ up: entry }, TWO_KEYS, as('ann'));
  await eventually(() => expect(fake.isStreaming()).toBe(true));
  const bob = await connectSecond(gateway.url, {}, as('bob'));
  for (const client of [gateway.client, bob, gateway.client]) await client.callTool({ name: 'up_work' });

  expect(fake.got('tools/call').map(({ headers }) => headers.cookie)).toEqual([
    'route=2',
    'route=3',
    'route=2',
  ]);
});

test.each([
  ': café\n\n',
  ': café\n',
  'id: café\n',
  'data: café\n\n',
  'data: {"jsonrpc":"2.0","method":"notifications/message","params":{"level":"info","data":"café"}}\n\n',
])('Latin-1 in %j does not fail a call, as Latin-1 in its answer does', async (stray) => {
  let said = 'intact';
  const fake = await startFake(
    answering((response, id) => {
      response.writeHead(200, EVENTS).write(`${stray}data: ${resultOf(id, said)}\n\n`, 'latin1');
      return new Promise(() => {});
    }),
  );
  const gateway = await mount({ up: { url: fake.url } });

  expect(textOf(await gateway.call('up_work'))).toBe('intact');
  said = 'Müller';
  expect(textOf(await gateway.call('up_work'))).toContain('not UTF-8');
});

describe.each([401, 503])('a session that is given up after HTTP %i', (status) => {
  async function loseDuringCall() {
    let isFailing = false;
    let finish = () => {};
    const fake = await startFake(
      {
        'tools/call': () =>
          new Promise((resolve) => {
            finish = () => resolve(text('done'));
          }),
      },
      ({ method }, response) => isFailing && method === 'POST' && response.writeHead(status).end(),
    );
    const gateway = await mount({ up: { url: fake.url } });
    const slow = gateway.call('up_work').then(textOf, String);
    await eventually(() => expect(fake.got('tools/call')).toHaveLength(1));
    isFailing = true;
    await gateway.call('up_work');
    await eventually(() => expect(gateway.log()).toContain('up is down'));
    isFailing = false;
    await eventually(() => expect(fake.sessions.has('s2')).toBe(true));
    return { fake, gateway, slow, finish };
  }

  test('is ended after its running calls', async () => {
    const { fake, slow, finish } = await loseDuringCall();

    expect(fake.sessions.has('s1')).toBe(true);
    finish();
    expect(await slow).toBe('done');
    await eventually(() => expect(fake.sessions.has('s1')).toBe(false));
  });

  test('is ended when the host closes', async () => {
    const { fake, gateway } = await loseDuringCall();
    await gateway.close();

    expect(fake.sessions.has('s1')).toBe(false);
  });
});
