import type { ServerResponse } from 'node:http';
import { brotliCompressSync, deflateRawSync, deflateSync, gzipSync } from 'node:zlib';
import { describe, expect, test } from 'vitest';
import { project, run } from '../../support/process.js';
import { answer, fileOf, type Handler, JSON_ANSWER, oneOperation, serve, startApi } from './support.js';

async function resultOf(handler: Handler, args = {}, method = 'GET') {
  const document = oneOperation(`${method} /a`, { responses: JSON_ANSWER });
  const { api, call } = await serve(document, {}, { limits: { resultBytes: 20_000 } });
  api.handler = handler;
  const result = await call('run', args);
  const all = result.content.map((block) => (block.type === 'text' ? block.text : '')).join('\n');
  return { ...result, isError: result.isError === true, all, api };
}

const typed = (type: string, body: string | Buffer) => answer(body, 200, { 'content-type': type });

describe('JSON', () => {
  const EXACT =
    '{"id":1234567890123456789,"price":0.12345678901234567890,"far":1e999,"note":"\\" 12345678901234567890"}';

  test('is compact, and its long numbers are exact, with select too', async () => {
    expect((await resultOf(answer(EXACT.replaceAll(',', ',\n  ')))).text).toBe(EXACT);
    expect((await resultOf(answer(EXACT), { select: ['id.low'] })).text).toBe('{}');
    expect((await resultOf(answer(EXACT), { select: ['id'] })).text).toBe('{"id":1234567890123456789}');
  });

  test('select keeps paths of each item of any list, and is not sent', async () => {
    const item = {
      id: 1,
      title: 'x',
      user: { login: 'a', id: 2 },
      labels: [{ name: 'bug', id: 3 }],
      '@odata.etag': 'e',
    };
    const select = ['id', 'user.login', 'labels.name', '@odata.etag'];
    const { all, api } = await resultOf(answer([item, { id: 4, user: null }]), { select });
    expect(JSON.parse(all)).toEqual([
      { id: 1, user: { login: 'a' }, labels: [{ name: 'bug' }], '@odata.etag': 'e' },
      { id: 4, user: null },
    ]);
    expect(api.last().url).toBe('/a');
  });

  test('a path that matches nothing is reported, with those that would', async () => {
    const { all } = await resultOf(answer({ items: [{ id: 1 }] }), { select: ['id'] });
    expect(all).toBe('{}\nselect found no id. Its fields: items, items.id.');
  });

  test('over 100 paths are refused before the request', async () => {
    const { text, api } = await resultOf(answer({}), { select: Array(101).fill('id') });
    expect([text, api.requests]).toEqual([expect.stringContaining('up to 100 paths'), []]);
  });

  test('that does not parse is passed on as text', async () => {
    expect(await resultOf(answer('{"a":'))).toMatchObject({ isError: false, text: '{"a":' });
  });
});

describe('an answer that is too large', () => {
  test('may be so by answerBytes', async () => {
    const { api, call } = await serve(oneOperation('GET /a'), { answerBytes: 100 });
    api.handler = answer(['a'.repeat(100)]);
    expect(await call('run')).toMatchObject({ isError: true, text: expect.stringContaining('100 bytes') });
  });

  const large = answer(Array.from({ length: 100 }, (_, id) => ({ id, text: 'x'.repeat(1000) })));

  test('is explained with select, which then gets it', async () => {
    expect(await resultOf(large)).toMatchObject({
      isError: true,
      text: expect.stringMatching(/Pass select.*id, text/),
    });
    expect(JSON.parse((await resultOf(large, { select: ['id'] })).text)).toHaveLength(100);
  });

  test('even with select asks for fewer fields, not for select', async () => {
    const { text } = await resultOf(large, { select: ['text'] });
    expect(text).toMatch(/after select\. Select fewer fields.*id, text/);
    expect(text).not.toContain('Pass select');
  });

  test('does not make a write look failed', async () => {
    expect(await resultOf(large, {}, 'POST')).toMatchObject({
      isError: false,
      text: expect.stringContaining('succeeded'),
    });
  });

  test.each(['{}', '1e999'])('is not parsed if it holds millions of %s', async (item) => {
    const { text } = await resultOf(answer(`[${`${item},`.repeat(2_000_000)}{}]`), { select: ['id'] });
    expect(text).toMatch(/millions of objects.*even for select/);
  });

  test('with millions of short numbers is kept exact and masked within a small heap', async () => {
    const body = (key: string) => `[12345678901234567890,${key}${',1'.repeat(3_500_000)}]`;
    const api = await startApi(answer(body('987654')));
    const shop = { spec: fileOf(oneOperation('GET /a')), baseUrl: api.url, query: { key: '987654' } };
    const { status, stdout } = await run(['call', 'shop_run', '--config', 'host.json'], {
      cwd: project({ 'host.json': JSON.stringify({ apis: { shop } }) }),
      env: { NODE_OPTIONS: '--max-old-space-size=160' },
    });
    expect(status).toBe(0);
    // Compared here, as a diff of texts this long would take minutes.
    expect(stdout.trim() === body('"[redacted]"')).toBe(true);
  });

  test('shares its room with the others that are arriving', async () => {
    const { api, call } = await serve(
      oneOperation('GET /a', { responses: JSON_ANSWER }),
      {},
      { limits: { downloadBytes: 25 * 2 ** 20 } },
    );
    const stalled = Buffer.alloc(3 * 2 ** 20, ' ');
    const open: ServerResponse[] = [];
    api.handler = (_, response) => {
      open.push(response);
      response.setHeader('content-type', 'application/json').write(stalled);
    };
    const calls = Array.from({ length: 9 }, () => call('run', {}));
    expect((await Promise.race(calls)).text).toContain('while other large answers arrive');
    for (const response of open) response.destroy();
    await Promise.all(calls);
    api.handler = answer(`${' '.repeat(31 * 2 ** 20)}1`);
    expect((await call('run', {})).text).toBe('1');
  });

  test('has the room that limits.downloadBytes gives, and all that it needs when alone', async () => {
    const limits = { downloadBytes: 3 * 2 ** 20 };
    const { api, call } = await serve(oneOperation('GET /a', { responses: JSON_ANSWER }), {}, { limits });
    const open: ServerResponse[] = [];
    api.handler = (_, response) => {
      open.push(response);
      response.setHeader('content-type', 'application/json').write(Buffer.alloc(2 * 2 ** 20, ' '));
    };
    const calls = [call('run', {}), call('run', {})];
    expect((await Promise.race(calls)).text).toContain('(limits.downloadBytes)');
    for (const response of open) response.destroy();
    await Promise.all(calls);
    api.handler = answer(`${' '.repeat(4 * 2 ** 20)}1`);
    expect((await call('run', {})).text).toBe('1');
  });

  test('is not downloaded to its end', async () => {
    const endless: Handler = (_, response) =>
      response.setHeader('content-type', 'video/mp4').write(Buffer.alloc(50_000));
    expect(await resultOf(endless)).toMatchObject({
      isError: true,
      text: expect.stringContaining('more than the 16000 bytes'),
    });
  });
});

describe('other content', () => {
  const bytes = Buffer.of(137, 80, 255, 0);
  const data = bytes.toString('base64');

  test.each([
    ['image/png', { type: 'image', mimeType: 'image/png', data }],
    ['audio/wav', { type: 'audio', mimeType: 'audio/wav', data }],
    ['application/pdf', { type: 'resource', resource: { mimeType: 'application/pdf', blob: data } }],
  ])('%s arrives whole, whatever the document says', async (type, block) => {
    expect((await resultOf(typed(type, bytes))).content).toMatchObject([block]);
  });

  test('text is read in its charset', async () => {
    expect((await resultOf(typed('text/csv; charset=iso-8859-1', Buffer.of(233)))).text).toBe('é');
  });

  test.each([
    ['application/xml', Buffer.from('<?xml version="1.0" encoding="ISO-8859-1"?><n>Müller</n>', 'latin1')],
    ['text/html', Buffer.from('<meta charset="windows-1252">Müller', 'latin1')],
    ['text/csv', Buffer.from('\ufeffMüller', 'utf16le')],
    ['application/json', Buffer.from('\ufeff["Müller"]')],
  ])('%s is read in the encoding that its bytes declare', async (type, body) => {
    expect((await resultOf(typed(type, body))).text).toMatch(/^[^\ufeff]*Müller/);
  });

  test.each(['text/csv', 'application/json; charset=utf-8'])(
    '%s that is not UTF-8 is given as bytes',
    async (type) => {
      const body = Buffer.from('"Müller"', 'latin1');
      expect((await resultOf(typed(type, body))).content).toMatchObject([
        { resource: { blob: body.toString('base64') } },
        { text: expect.stringContaining('given as bytes') },
      ]);
    },
  );

  test('a type with a charset is text, if its bytes are', async () => {
    expect((await resultOf(typed('application/vnd.diff; charset=utf-8', '+é'))).text).toBe('+é');
    expect((await resultOf(typed('application/pdf; charset=utf-8', bytes))).content).toMatchObject([
      { resource: { blob: data } },
    ]);
  });

  test.each([
    [['image/png'], 'image/png'],
    [['application/xml', 'application/json'], 'application/json, application/xml;q=0.5'],
    [[], '*/*'],
  ])('Accept for %j', async (types, accept) => {
    const responses = { 200: { content: Object.fromEntries(types.map((type) => [type, {}])) } };
    expect((await (await serve(oneOperation('GET /a', { responses }))).sent()).headers.accept).toBe(accept);
  });

  test.each([
    [204, '204 No Content'],
    [200, '200 OK'],
  ])('an empty %i is a success', async (status, text) => {
    expect(await resultOf(answer('', status), {}, 'DELETE')).toMatchObject({
      isError: false,
      text: expect.stringContaining(text),
    });
  });

  test("the next page's link is passed on beside the body", async () => {
    const link = '<http://api.test/a?page=1>; rel="prev", <http://api.test/a?page=3&f=a,b>; rel="next"';
    const { all } = await resultOf(answer([], 200, { link, 'x-total-count': '70', 'set-cookie': 'a=b' }));
    expect(all).toBe('[]\nNext page: http://api.test/a?page=3&f=a,b\nX-Total-Count: 70');
  });
});

describe('a body that ends when the connection closes', () => {
  const table = JSON.stringify(Array.from({ length: 1000 }, (_, row) => row * 7919));
  const closing =
    (encoding: string, body: Buffer): Handler =>
    (_, { socket }) => {
      const head = `HTTP/1.1 200 OK\r\nContent-Type: application/json\r\nContent-Encoding: ${encoding}\r\n\r\n`;
      socket?.end(Buffer.concat([Buffer.from(head), body]));
    };

  test.each([
    ['gzip', gzipSync(table)],
    ['br', brotliCompressSync(table)],
    ['deflate', deflateSync(table)],
    ['deflate', deflateRawSync(table)],
    ['identity', Buffer.from(table)],
  ])('as %s is read whole, and is an error if it is cut', async (encoding, body) => {
    expect((await resultOf(closing(encoding, body))).text).toBe(table);
    expect(await resultOf(closing(encoding, body.subarray(0, body.length / 2)))).toMatchObject({
      isError: true,
      text: expect.stringMatching(/cut short|before the JSON was complete/),
    });
  });

  test.each(['{"a":"\xc3', '{"a":"Ren\xe9e', '"abc'])('is an error if it ends as %j', async (start) => {
    expect(await resultOf(closing('identity', Buffer.from(start, 'latin1')))).toMatchObject({
      isError: true,
      text: expect.stringContaining('before the JSON was complete'),
    });
  });
});

describe('a failure', () => {
  test('has its status and a bounded body', async () => {
    const { isError, text } = await resultOf(
      answer({ message: `Bad credentials${'!'.repeat(500_000)}` }, 401),
    );
    expect([isError, text]).toEqual([
      true,
      expect.stringMatching(/401 Unauthorized.*Bad credentials.*\(cut\)$/s),
    ]);
    expect(text.length).toBeLessThan(2100);
  });

  test('keeps a body of text, whatever its label', async () => {
    const { text } = await resultOf(
      answer('No such pet', 404, { 'content-type': 'application/octet-stream' }),
    );
    expect(text).toBe('The API answered 404 Not Found.\nNo such pet');
  });

  test('at a proxy has a cause', async () => {
    expect((await resultOf(answer('', 407))).text).toMatch(/proxy.*407.*HTTP_PROXY/);
  });

  test('by timeoutMs ends the wait', async () => {
    const { api, call } = await serve(oneOperation('GET /a'), { timeoutMs: 50 });
    api.handler = () => {};
    expect(await call('run')).toMatchObject({ isError: true, text: expect.stringMatching(/\b50 ms/) });
  });

  test('passes Retry-After on, and a write is not sent again', async () => {
    const { text, api } = await resultOf(answer('', 503, { 'retry-after': '0' }), {}, 'POST');
    expect([text, api.requests.length]).toEqual([
      'The API answered 503 Service Unavailable.\nRetry-After: 0',
      1,
    ]);
  });

  test('by 421 is not sent again', async () => {
    const { text, api } = await resultOf(answer('', 421), {}, 'POST');
    expect([text, api.requests.length]).toEqual([expect.stringContaining('421'), 1]);
  });

  test('of the connection is told in words', async () => {
    const { text } = await resultOf((_, response) => response.destroy());
    expect(text).toMatch(/failed: the connection was closed before the answer was complete \(\w+\)\.$/);
  });

  test('of the connection says that a write may have happened', async () => {
    const { isError, text, api } = await resultOf((_, response) => response.destroy(), {}, 'PUT');
    expect([isError, text, api.requests.length]).toEqual([
      true,
      expect.stringContaining('may have been carried out'),
      1,
    ]);
  });

  test("a cancelled call closes the API's request", async () => {
    const { api, call } = await serve(oneOperation('GET /a'));
    const cancel = new AbortController();
    const closed = new Promise((resolve) => {
      api.handler = (_, response) => {
        response.on('close', () => resolve(response.writableEnded));
        cancel.abort();
      };
    });
    await expect(call('run', {}, { signal: cancel.signal })).rejects.toThrow();
    expect(await closed).toBe(false);
  });
});
