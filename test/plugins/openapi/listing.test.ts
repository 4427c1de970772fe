import { describe, expect, test } from 'vitest';
import { run } from '../../support/process.js';
import { bodyOf, fileOf, JSON_ANSWER, oneOperation, parameter, serve, TEXT } from './support.js';

const withIds = (ids: (string | undefined)[]) => ({
  openapi: '3.0.0',
  paths: Object.fromEntries(ids.map((operationId, index) => [`/things/n${index}`, { get: { operationId } }])),
});

describe('names', () => {
  test('a tool is its operationId in snake case, else its method and path', async () => {
    const ids = [
      'repoGetRawFile',
      'issues/list-for-repo',
      'getHTTPStatus',
      'listIDsByURL',
      'créer_V2',
      '取得',
      undefined,
    ];
    expect((await serve(withIds(ids))).names.sort()).toEqual([
      'creer_v2',
      'get_http_status',
      'get_things_n5',
      'get_things_n6',
      'issues_list_for_repo',
      'list_ids_by_url',
      'repo_get_raw_file',
    ]);
  });

  test('long and clashing names stay legal, and keep their operations when the document is reordered', async () => {
    const long = 'getVeryLongName'.repeat(6);
    const document = withIds(['getPet', 'get_pet', `${long}A`, `${long}B`]);
    const reversed = { ...document, paths: Object.fromEntries(Object.entries(document.paths).reverse()) };
    const [first, second] = await Promise.all(
      [document, reversed].map(async (each) => {
        const { tools } = await serve(each, {}, { entry: { prefix: 'shop' } });
        return Object.fromEntries(tools.map(({ name, description }) => [name, description]));
      }),
    );
    expect(Object.keys(first ?? {})).toEqual(Array(4).fill(expect.stringMatching(/^shop_\w{1,59}$/)));
    expect(second).toEqual(first);
  });

  test('parameters get names that model APIs accept, and are sent under their own', async () => {
    const long = 'x'.repeat(70);
    const names = [
      'filter[state]',
      '$select',
      'StartTime',
      'StartTime<',
      'StartTime>',
      'body',
      '名前',
      long,
      'constructor',
    ];
    const { inputOf, sent } = await serve(
      oneOperation('GET /a', { parameters: names.map((name) => parameter('query', name)) }),
    );
    const keys = Object.keys(inputOf().properties);
    expect(keys.slice(0, 4)).toEqual(['filter_state', 'select_query', 'StartTime', 'StartTime_query']);
    expect(keys).toEqual(names.map(() => expect.stringMatching(/^[\w.-]{1,64}$/)));
    expect(inputOf().properties.StartTime_query.description).toBe('Sent as StartTime<');
    const { url } = await sent(Object.fromEntries(keys.map((key, index) => [key, index])));
    expect([...new URLSearchParams(url.slice(3))]).toEqual(names.map((name, index) => [name, `${index}`]));
    expect((await sent()).url).toBe('/a');
  });

  test('values that share a name each reach their one place', async () => {
    const parameters = ['query', 'path', 'header', 'cookie'].map((place) => parameter(place, 'id'));
    const { sent } = await serve(
      oneOperation('PUT /a/{id}', { parameters, ...bodyOf({ properties: { id: TEXT } }) }),
    );
    expect(
      await sent({ id: 'p', id_query: 'q', id_header: 'h', id_cookie: 'c', body: { id: 'b' } }),
    ).toMatchObject({
      url: '/a/p?id=q',
      headers: { id: 'h', cookie: 'id=c' },
      body: '{"id":"b"}',
    });
  });
});

describe('a tool', () => {
  test("has the document's words, and nothing of its responses", async () => {
    const responses = {
      200: { description: 'Unseen', content: { 'application/json': { schema: { required: ['unseen'] } } } },
    };
    const { tools, call } = await serve(
      oneOperation('GET /pets', { summary: 'List pets', description: 'Newest first.', responses }),
    );
    expect(tools[0]?.description).toBe('List pets\n\nNewest first.\n\nGET /pets');
    expect(JSON.stringify(tools)).not.toMatch(/unseen|outputSchema/i);
    // The answer lacks what the document promises.
    expect(await call('run')).toMatchObject({ text: '{}' });
  });

  test('is annotated by its method, and only one that answers with JSON takes select', async () => {
    const operation = { responses: JSON_ANSWER };
    const image = { responses: { 200: { content: { 'image/png': {} } } } };
    const paths = {
      '/a': { get: operation, post: operation, put: operation, delete: operation },
      '/b': { get: image },
    };
    const { tools } = await serve({ openapi: '3.0.0', paths });
    expect(
      Object.fromEntries(
        tools.map((tool) => [tool.name, [tool.annotations, Object.keys(tool.inputSchema.properties ?? {})]]),
      ),
    ).toEqual({
      get_a: [{ readOnlyHint: true }, ['select']],
      get_b: [{ readOnlyHint: true }, []],
      post_a: [{ readOnlyHint: false, idempotentHint: false }, ['select']],
      put_a: [{ readOnlyHint: false, destructiveHint: true, idempotentHint: true }, ['select']],
      delete_a: [{ readOnlyHint: false, destructiveHint: true, idempotentHint: true }, ['select']],
    });
  });

  test("has its path's parameters, which its own replace", async () => {
    const item = {
      parameters: [
        parameter('path', 'id', { description: 'The pet.' }),
        parameter('query', 'page', { schema: TEXT }),
      ],
      get: { operationId: 'run', parameters: [parameter('query', 'page', { schema: { type: 'integer' } })] },
    };
    const { inputOf } = await serve({ openapi: '3.0.0', paths: { '/pets/{id}': item } });
    expect(inputOf().properties).toEqual({ id: { description: 'The pet.' }, page: { type: 'integer' } });
    expect(inputOf().required).toEqual(['id']);
  });

  test('fills in the default of a required parameter, and of no other', async () => {
    const parameters = [
      parameter('query', 'version', { required: true, schema: { default: 'v2' } }),
      parameter('query', 'page', { schema: { default: 1 } }),
    ];
    const { inputOf, sent } = await serve(oneOperation('GET /a', { parameters }));
    expect(inputOf().required).toBeUndefined();
    expect((await sent()).url).toBe('/a?version=v2');
    expect((await sent({ version: 'v3' })).url).toBe('/a?version=v3');
  });

  test('refuses an argument that has no place in the request', async () => {
    const { sent } = await serve(
      oneOperation('POST /a', { requestBody: { content: { 'application/json': {} } } }),
    );
    await expect(sent({ title: 'Meant for the body' })).rejects.toThrow('title');
  });
});

test('the command line takes --openapi, and advises on a long list unless there is search', async () => {
  const spec = fileOf(withIds(Array.from({ length: 101 }, (_, index) => `getThing${index}`)));
  const flags = ['--openapi', spec, '--base-url', 'http://127.0.0.1:1'];
  const [listed, searched] = await Promise.all([
    run(['serve', ...flags]),
    run(['serve', '--search', ...flags]),
  ]);
  expect(listed.stderr).toMatch(/api has 101 tools.*`tags`.*--search/);
  expect(searched).toMatchObject({ status: 0, stderr: expect.not.stringContaining('crowd') });
});
