import { describe, expect, test } from 'vitest';
import {
  answer,
  bodyOf,
  type Handler,
  JSON_ANSWER,
  oneOperation,
  parameter,
  serve,
  TEXT,
} from './support.js';

const textsOf = ({ content }: { content: readonly { type: string; text?: string }[] }) =>
  content.map(({ text }) => text);

describe('select on a write', () => {
  async function write(select: unknown, body: unknown = { id: 1, token: 'once' }) {
    const { api, call } = await serve(oneOperation('POST /a', { responses: JSON_ANSWER }));
    api.handler = answer(body, 201);
    const result = await call('run', { select });
    return {
      texts: textsOf(result),
      isError: result.isError === true,
      sent: api.requests.map(({ url }) => url),
    };
  }
  const SUCCEEDED = 'The request succeeded: do not send it again.';

  test.each([
    [['id'], ['{"id":1}']],
    [
      ['id', 'key'],
      ['{"id":1}', `select found no key. Its fields: id, token. ${SUCCEEDED}`],
    ],
    [['key'], ['{"id":1,"token":"once"}', `select found no key, so it was not applied. ${SUCCEEDED}`]],
  ])('of %j is a success, sent once', async (select, texts) => {
    expect(await write(select)).toEqual({ texts, isError: false, sent: ['/a'] });
  });

  test('of an answer that is not JSON is a success', async () => {
    expect(await write(['id'], 'Done')).toMatchObject({
      texts: ['Done', expect.stringContaining('not applied')],
      isError: false,
    });
  });

  test.each([[7], [Array(101).fill('id')]])(
    'that is invalid stops it before it is sent (%#)',
    async (select) => {
      expect(await write(select)).toMatchObject({ isError: true, sent: [] });
    },
  );
});

describe('a field that the document does not have', () => {
  const labels = { type: 'array', items: { properties: { name: TEXT } } };
  const schema = {
    properties: { state: TEXT, labels, extra: { type: 'object' }, env: { additionalProperties: TEXT } },
  };
  const serveWith = (type?: string) =>
    serve(oneOperation('PATCH /a', { parameters: [parameter('query', 'owner')], ...bodyOf(schema, type) }));
  const warning = (list: string) =>
    `Sent, but not in the API's document, so the API may have ignored it: ${list}.`;
  const STATUS = warning('body.status (Did you mean "state"?)');

  test.each([
    ['application/json', '{"status":"closed"}'],
    ['application/x-www-form-urlencoded', 'status=closed'],
    ['multipart/form-data', 'name="status"'],
  ])('is sent as %s, and reported beside the answer', async (type, sent) => {
    const { api, call } = await serveWith(type);
    const result = await call('run', { body: { status: 'closed' } });
    expect([textsOf(result), result.isError]).toEqual([['{}', STATUS], undefined]);
    expect(api.last().body).toContain(sent);
  });

  test('is found at any depth, and not in a free-form object or a map', async () => {
    const { call } = await serveWith();
    const free = { extra: { a: { b: 1 } }, env: { A: 'b' } };
    expect(textsOf(await call('run', { body: free }))).toEqual(['{}']);
    const body = { ...free, labels: [{ name: 'a' }, { colour: 'red' }, { colour: 'blue' }], owner: 'me' };
    expect(textsOf(await call('run', { body }))[1]).toBe(
      warning('body.labels.1.colour, body.owner (It belongs at the top level, as in {"owner":…}.)'),
    );
  });

  test.each([
    ['an empty answer', answer('', 204)],
    ['a failure', answer({ message: 'No change' }, 422)],
    ['a broken connection', ((_, response) => response.destroy()) as Handler],
  ])('is reported with %s', async (_, handler) => {
    const { api, call } = await serveWith();
    api.handler = handler;
    const { text } = await call('run', { body: { status: 'closed' } });
    expect(text).toContain(STATUS);
  });
});

describe('an answer over answerBytes', () => {
  const rows = Array.from({ length: 300 }, (_, id) => ({ id, text: 'x'.repeat(20) }));
  const typed = (type: string, body: string | Buffer) => answer(body, 200, { 'content-type': type });
  const file = `${'line\n'.repeat(2000)}the end`;

  test.each<[string, object, Handler, string]>([
    ['nothing', { parameters: [parameter('query', 'ref')] }, typed('text/plain', file), ''],
    [
      'a page size and a filter',
      { parameters: ['since', 'sort', 'per_page'].map((name) => parameter('query', name)) },
      typed('text/plain', file),
      ' Ask for less, with per_page, since.',
    ],
    [
      'select',
      { responses: JSON_ANSWER },
      answer(rows),
      ' Pass select to keep only the fields that you need. Its fields: id, text.',
    ],
    ['select, but no fields', { responses: JSON_ANSWER }, answer([file]), ''],
  ])('is refused without results, naming what the tool has: %s', async (_, operation, handler, advice) => {
    const { api, call } = await serve(oneOperation('GET /a', operation), { answerBytes: 1000 });
    api.handler = handler;
    expect(await call('run')).toMatchObject({
      isError: true,
      text: `The API answered 200 OK, but with more than the 1000 bytes that a result may hold.${advice} The operator can turn on \`results\`, which lets a large answer be read in parts.`,
    });
  });

  async function kept(method: string, handler: Handler, args = {}, options: object = { answerBytes: 1000 }) {
    const document = oneOperation(`${method} /a`, { responses: JSON_ANSWER });
    const { api, call } = await serve(document, options, { results: true, limits: { resultBytes: 100_000 } });
    api.handler = handler;
    const result = await call('run', args);
    const { id, chars } = Object(result._meta?.['flowforge-mcp/result']);
    const read = async (how: object) => (await call('read_result', { id, ...how })).text;
    return { ...result, chars, read };
  }

  test.each(['GET', 'POST'])('of a %s is kept with results, after select', async (method) => {
    const { isError, text, chars, read, _meta } = await kept(method, answer(rows), { select: ['id'] });
    expect([isError, chars]).toEqual([undefined, JSON.stringify(rows.map(({ id }) => ({ id }))).length]);
    expect(text.length).toBeLessThanOrEqual(1000);
    expect(_meta).not.toHaveProperty(['flowforge-mcp/max-chars']);
    expect(await read({ grep: '"id":299' })).toContain('{"id":299}]');
  });

  test('is kept as text or as bytes, also past limits.resultBytes', async () => {
    const text = await kept('GET', typed('text/plain', file.repeat(20)), {}, {});
    expect(await text.read({ offset: text.chars - 7 })).toContain('the end');
    const bytes = await kept('GET', typed('application/zip', Buffer.alloc(150_000, 255)));
    expect([bytes.isError, bytes.chars >= 200_000]).toEqual([undefined, true]);
  });

  test.each(['image/png', 'application/pdf'])('as %s is refused with results too', async (type) => {
    expect(await kept('GET', typed(type, Buffer.alloc(2000, 255)))).toMatchObject({
      isError: true,
      text: 'The API answered 200 OK, but with more than the 1000 bytes that a result may hold.',
    });
  });

  test("a failure's body is kept, behind a short preview", async () => {
    const { isError, text, read } = await kept('GET', answer(file.repeat(10), 500), {}, {});
    expect([isError, text.length <= 2500, text]).toEqual([
      true,
      true,
      expect.stringMatching(/^The API answered 500/),
    ]);
    expect(await read({ grep: 'the end' })).toContain('20001: the end');
  });

  test("a failure's JSON stays valid beside its status, and can be selected", async () => {
    const result = await kept('GET', answer({ message: 'No', errors: rows }, 422), {}, {});
    const [status, body = ''] = textsOf(result);
    expect([result.isError, status]).toEqual([true, 'The API answered 422 Unprocessable Entity.']);
    expect(JSON.parse(body).message).toBe('No');
    expect(await result.read({ select: ['message'] })).toBe('{"message":"No"}');
  });

  test("a failure's body that is too long to keep says so, and does not end in half a secret", async () => {
    const key = 'k3y-0123456789abcdef';
    const body = `${'x'.repeat(4 * 2 ** 20 - 15)}${key}`;
    const { chars, read } = await kept('GET', answer(body, 500), {}, { query: { api_key: key } });
    expect(await read({ offset: chars - 40 })).toContain(`${'x'.repeat(30)}… (cut)`);
  });
});

test('neither a warning nor advice names what the operator has fixed', async () => {
  const parameters = ['limit', 'since'].map((name) => parameter('query', name));
  const rows = { type: 'array', items: { properties: { name: TEXT } } };
  const paths = {
    '/a': {
      get: { parameters, responses: JSON_ANSWER },
      post: bodyOf({ properties: { rows } }),
    },
  };
  const overrides = {
    get_a: { fixed: { limit: 50, select: ['text'] } },
    post_a: { fixed: { 'body.rows.tenant': 'acme' } },
  };
  const { api, call } = await serve(
    { openapi: '3.0.3', paths },
    { answerBytes: 100 },
    { entry: { overrides } },
  );
  const written = await call('post_a', { body: { rows: [{ colour: 'red' }] } });
  expect(api.last().body).toBe('{"rows":[{"colour":"red","tenant":"acme"}]}');
  expect(textsOf(written)[1]).toMatch(/ignored it: body\.rows\.0\.colour\.$/);
  api.handler = answer({ text: 'x'.repeat(200) });
  expect((await call('get_a')).text).toContain('may hold. Ask for less, with since. The operator');
});
