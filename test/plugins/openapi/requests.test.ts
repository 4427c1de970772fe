import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { bodyOf, oneOperation, parameter, type Received, serve, TEXT } from './support.js';

const VALUES = ['blue', ['blue', 'black'], { R: 100, G: 200 }];

describe('styles', () => {
  test.each([
    ['path', undefined, undefined, 'blue blue,black R,100,G,200'],
    ['path', 'simple', true, 'blue blue,black R=100,G=200'],
    ['path', 'label', false, '.blue .blue,black .R,100,G,200'],
    ['path', 'label', true, '.blue .blue.black .R=100.G=200'],
    ['path', 'matrix', false, ';c=blue ;c=blue,black ;c=R,100,G,200'],
    ['path', 'matrix', true, ';c=blue ;c=blue;c=black ;R=100;G=200'],
    ['query', undefined, undefined, '?c=blue ?c=blue&c=black ?R=100&G=200'],
    ['query', 'form', false, '?c=blue ?c=blue,black ?c=R,100,G,200'],
    ['query', 'spaceDelimited', undefined, '?c=blue ?c=blue%20black ?c=R%20100%20G%20200'],
    ['query', 'pipeDelimited', undefined, '?c=blue ?c=blue%7Cblack ?c=R%7C100%7CG%7C200'],
    ['query', 'deepObject', true, '?c=blue ?c%5B0%5D=blue&c%5B1%5D=black ?c%5BR%5D=100&c%5BG%5D=200'],
    ['header', undefined, undefined, 'blue blue,black R,100,G,200'],
    ['header', 'simple', true, 'blue blue,black R=100,G=200'],
    ['cookie', undefined, undefined, 'c=blue c=blue; c=black R=100; G=200'],
    ['cookie', 'form', false, 'c=blue c=blue,black c=R,100,G,200'],
  ])('%s, %s, explode %s', async (place, style, explode, expected) => {
    const parameters = [parameter(place, 'c', { style, explode })];
    const { sent } = await serve(oneOperation(place === 'path' ? 'GET /{c}' : 'GET /', { parameters }));
    const seen = [];
    for (const c of VALUES) {
      const { url, headers } = await sent({ c });
      seen.push(headers.c ?? headers.cookie ?? url.slice(1));
    }
    expect(seen.join(' ')).toBe(expected);
  });

  test('content, allowReserved, falsy values, and a query or fragment in the path', async () => {
    const parameters = [
      { in: 'query', name: 'where', content: { 'application/json': { schema: { type: 'object' } } } },
      parameter('query', 'next', { allowReserved: true }),
      ...['zero', 'off', 'empty', 'none'].map((name) => parameter('query', name)),
    ];
    const { sent } = await serve(oneOperation('GET /a?acl#second', { parameters }));
    const { url } = await sent({
      where: { a: 1 },
      next: '/b?c&d#e',
      zero: 0,
      off: false,
      empty: '',
      none: null,
    });
    expect(url).toBe('/a?acl&where=%7B%22a%22%3A1%7D&next=/b?c%26d%23e&zero=0&off=false&empty=');
  });

  test('with int64AsText, a long id goes out exactly', async () => {
    const parameters = [parameter('path', 'id', { schema: { type: 'integer', format: 'int64' } })];
    const { sent } = await serve(oneOperation('GET /{id}', { parameters }), { int64AsText: true });
    expect((await sent({ id: '1234567890123456789' })).url).toBe('/1234567890123456789');
    await expect(sent({ id: 'seven' })).rejects.toThrow('id');
  });
});

describe("a model's text", () => {
  const parameters = [
    parameter('path', 'a'),
    parameter('path', 'b'),
    parameter('query', 'q'),
    parameter('cookie', 'c'),
  ];
  const document = oneOperation('GET /x/{a}/{b}/y', {
    parameters: [...parameters, parameter('header', 'h')],
  });

  test('stays text in a path, a query and a cookie', async () => {
    const { sent } = await serve(document);
    const piece = fc.constantFrom(
      '../',
      '?',
      '#',
      '&q=',
      '; c=',
      '{b}',
      '$&',
      '%2e',
      '\\',
      '\r\n',
      ' ',
      '+',
      'é😀',
    );
    const text = fc.array(piece, { minLength: 1, maxLength: 4 }).map((pieces) => pieces.join(''));
    const property = fc.asyncProperty(text, async (value) => {
      const a = value.replaceAll('..', '.-');
      const { url, headers } = await sent({ a, b: 'b', q: value, c: value });
      const [path = '', query] = url.split('?');
      expect(path.split('/').map(decodeURIComponent)).toEqual(['', 'x', a, 'b', 'y']);
      expect([...new URLSearchParams(query)]).toEqual([['q', value]]);
      expect(headers.cookie?.split(/[;=]/).map(decodeURIComponent)).toEqual(['c', value]);
    });
    await fc.assert(property, { seed: 14, numRuns: 40 });
  });

  test('cannot make ".." together with the text beside it', async () => {
    const { sent } = await serve(oneOperation('GET /x/{a}.{b}', { parameters: parameters.slice(0, 2) }));
    await expect(sent({ a: '.', b: '/admin' })).rejects.toThrow('another endpoint');
    expect((await sent({ a: 'v1..v2/a..', b: 'md' })).url).toBe('/x/v1..v2%2Fa...md');
  });

  test('may hold dots that are no segment of their own', async () => {
    const { sent } = await serve(oneOperation('GET /x/v1{a}{b}', { parameters: parameters.slice(0, 2) }));
    for (const a of ['..', '...', '/..hidden/', '/and so.../', ' cd ../', '%2F..%2F', './'])
      expect((await sent({ a, b: 'v2' })).url).toBe(`/x/v1${encodeURIComponent(a)}v2`);
  });

  test('is refused where it cannot', async () => {
    const { sent, api } = await serve(document);
    for (const a of ['.', '..', ['..']])
      await expect(sent({ a, b: 'b' })).rejects.toThrow('another endpoint');
    for (const a of ['../admin', 'red/../blue', '..\\admin', '..;/admin'])
      await expect(sent({ a, b: 'b' })).rejects.toThrow('a cannot have ".."');
    for (const b of ['../blue/app', 'c/..', '..\\blue'])
      await expect(sent({ a: 'red', b })).rejects.toThrow('b cannot have ".."');
    for (const a of ['', [], null])
      await expect(sent({ a, b: 'b' })).rejects.toThrow('a is part of the path');
    for (const h of ['a\r\nX-Admin: 1', '名'])
      await expect(sent({ a: 'a', b: 'b', h })).rejects.toThrow('h goes in a header');
    await expect(sent({ a: '\ud800', b: 'b' })).rejects.toThrow('half of a Unicode character');
    expect(api.requests).toEqual([]);
  });

  test("cannot set another parameter through an object's keys", async () => {
    const operation = { parameters: [parameter('query', 'filter'), parameter('query', 'tenant')] };
    const { sent } = await serve(oneOperation('GET /a', operation), { query: { key: 'the-real-key' } });
    await expect(sent({ filter: { tenant: 'other' } })).rejects.toThrow('another parameter');
    expect((await sent({ filter: { key: 'mine', a: 1 } })).url).toBe('/a?a=1&key=the-real-key');
  });

  test("nor through a deepObject, nor what the path or the entry's cookies say", async () => {
    const parameters = [
      parameter('query', 'filter', { style: 'deepObject' }),
      parameter('query', 'filter[tenant]'),
      parameter('query', 'more'),
      parameter('cookie', 'prefs'),
    ];
    const { sent } = await serve(oneOperation('GET /a?Action=List', { parameters }), {
      headers: { Cookie: 'sid=real' },
    });
    await expect(sent({ filter: { tenant: 'other' } })).rejects.toThrow('cannot set filter[tenant]');
    await expect(sent({ more: { Action: 'Delete' } })).rejects.toThrow('cannot set Action');
    expect((await sent({ prefs: { sid: 'mine', a: 1 } })).headers.cookie).toBe('sid=real; a=1');
  });
});

const formOf = ({ bytes, headers }: Received) =>
  new Response(bytes, { headers: { 'content-type': `${headers['content-type']}` } }).formData();

describe('bodies', () => {
  const object = { type: 'object' };
  const FORM = 'application/x-www-form-urlencoded';

  test.each<[string, object, unknown, string, string?]>([
    ['application/json', { type: 'array' }, [1, 'a'], '[1,"a"]'],
    ['application/json', TEXT, 'a', '"a"'],
    ['application/json', { type: 'boolean' }, false, 'false'],
    ['application/json', { additionalProperties: TEXT }, { a: 'b' }, '{"a":"b"}'],
    ['application/json', { properties: { only: TEXT } }, { only: 'a' }, '{"only":"a"}'],
    [
      'application/merge-patch+json',
      { properties: { a: { ...TEXT, nullable: true }, b: TEXT } },
      { a: null },
      '{"a":null}',
    ],
    ['*/*', object, { a: 1 }, '{"a":1}', 'application/json'],
    ['application/x-ndjson', { type: 'array' }, [{ a: 1 }, 2], '{"a":1}\n2\n'],
    ['text/markdown', TEXT, '# é\n', '# é\n'],
    ['application/xml', object, '<a/>', '<a/>'],
    [
      FORM,
      object,
      { a: 'b c&d', list: [1, 2], map: { e: 1 } },
      'a=b%20c%26d&list=1&list=2&map=%7B%22e%22%3A1%7D',
    ],
    [FORM, { required: ['grant'], properties: { grant: { default: 'code' } } }, {}, 'grant=code'],
    ['application/octet-stream', {}, { base64: 'aGk=' }, 'hi'],
    [
      'image/*',
      { ...TEXT, format: 'binary' },
      { text: '<svg/>', mimeType: 'image/svg+xml' },
      '<svg/>',
      'image/svg+xml',
    ],
  ])('%s, %j', async (type, schema, body, expected, label = type) => {
    const { sent } = await serve(oneOperation('POST /a', bodyOf(schema, type)));
    expect(await sent({ body })).toMatchObject({ body: expected, headers: { 'content-type': label } });
  });

  test('JSON is chosen among several, its descriptions are kept, and an optional body may be left out', async () => {
    const schema = { type: 'object', properties: { name: { ...TEXT, description: 'Its name.' } } };
    const content = {
      'application/xml': { schema },
      'text/json': { schema },
      'application/json': { schema },
    };
    const { sent, inputOf } = await serve(
      oneOperation('POST /a', { requestBody: { description: 'The pet.', content } }),
    );
    expect(inputOf().properties.body).toEqual({ ...schema, description: 'The pet.' });
    expect((await sent({ body: {} })).headers['content-type']).toBe('application/json');
    expect((await sent()).headers['content-type']).toBeUndefined();
  });

  test('a form follows its encoding, at any depth', async () => {
    const encoding = { items: { style: 'deepObject', explode: true }, ids: { explode: false } };
    const { sent } = await serve(
      oneOperation('POST /a', bodyOf({ properties: { items: object, ids: {} } }, FORM, { encoding })),
    );
    const { body } = await sent({ body: { items: { a: [{ b: 1 }], gone: null }, ids: [1, 2] } });
    expect(decodeURIComponent(body)).toBe('items[a][0][b]=1&items[gone]=&ids=1,2');
  });

  test.each([
    ['3.0.3', { ...TEXT, format: 'binary' }],
    ['3.1.0', { contentMediaType: 'application/octet-stream' }],
    ['3.1.0', {}],
  ])('multipart in %s, with %j for a file', async (openapi, file) => {
    const schema = { properties: { files: { type: 'array', items: file }, note: TEXT, meta: object } };
    const { sent } = await serve(oneOperation('POST /a', bodyOf(schema, 'multipart/form-data'), { openapi }));
    const files = [{ base64: '/wAB', filename: 'a"\r\nb.png', mimeType: 'image/png' }, { text: 'hi' }];
    const request = await sent({ body: { files, note: 'a\nb', meta: { text: 'no file' } } });
    const form = await formOf(request);
    const [image, text] = form.getAll('files') as [File, File];
    expect([image.name, image.type, Buffer.from(await image.arrayBuffer())]).toEqual([
      'a"\r\nb.png',
      'image/png',
      Buffer.of(255, 0, 1),
    ]);
    expect([await text.text(), form.get('note')]).toEqual(['hi', 'a\nb']);
    expect(request.body).toContain('name="meta"\r\nContent-Type: application/json\r\n\r\n{"text":"no file"}');
  });

  test.each([
    [
      'in one branch of a union',
      { oneOf: [{ properties: { doc: { ...TEXT, format: 'binary' } } }, { properties: { doc: TEXT } }] },
    ],
    ['under any name', { type: 'object', additionalProperties: { ...TEXT, format: 'binary' } }],
  ])('multipart with a file %s', async (_, schema) => {
    const { sent } = await serve(oneOperation('POST /a', bodyOf(schema, 'multipart/form-data')));
    const form = await formOf(await sent({ body: { doc: { base64: 'aGk=' } } }));
    expect(await (form.get('doc') as File).text()).toBe('hi');
  });

  test.each([FORM, 'multipart/form-data'])('a list is never sent as an empty %s', async (type) => {
    const schema = { type: 'array', items: TEXT };
    const { withheld } = await serve(oneOperation('POST /a', bodyOf(schema, type)));
    expect(withheld).toMatchObject([{ reason: expect.stringContaining('not an object') }]);
    const content = { [type]: { schema }, 'application/x-ndjson': { schema } };
    const { sent } = await serve(oneOperation('POST /a', { requestBody: { content } }));
    expect((await sent({ body: ['a'] })).body).toBe('"a"\n');
  });

  test('a binary value is never a path, and never silently damaged', async () => {
    const { sent, api } = await serve(oneOperation('PUT /a', bodyOf({}, 'application/pdf')));
    await expect(sent({ body: { path: 'package.json' } })).rejects.toThrow('path');
    await expect(sent({ body: {} })).rejects.toThrow('either base64 or text');
    await expect(sent({ body: { base64: 'data:a/b;base64,aGk=' } })).rejects.toThrow('not base64');
    await expect(sent({ body: { text: '', mimeType: 'a/b\r\nX: y' } })).rejects.toThrow('media type');
    expect(api.requests).toEqual([]);
  });
});

describe('Swagger 2', () => {
  const swagger = (operation: object) =>
    oneOperation('POST /a', operation, {
      openapi: undefined,
      swagger: '2.0',
      definitions: { Pet: { properties: { name: TEXT } } },
    });
  const list = (name: string, collectionFormat?: string, place = 'query') => ({
    in: place,
    name,
    type: 'array',
    items: TEXT,
    collectionFormat,
  });

  test('a body parameter is the body, and collectionFormat is followed', async () => {
    const lists = [list('csv'), ...['ssv', 'tsv', 'pipes', 'multi'].map((format) => list(format, format))];
    const body = { in: 'body', name: 'pet', schema: { $ref: '#/definitions/Pet' } };
    const { sent } = await serve(swagger({ parameters: [body, ...lists] }));
    expect(
      await sent({
        body: { name: 'Tom' },
        ...Object.fromEntries(lists.map(({ name }) => [name, ['a', 'b']])),
      }),
    ).toMatchObject({
      url: '/a?csv=a,b&ssv=a%20b&tsv=a%09b&pipes=a%7Cb&multi=a&multi=b',
      headers: { 'content-type': 'application/json' },
      body: '{"name":"Tom"}',
    });
  });

  test("an operation's body parameter replaces that of its path", async () => {
    const body = (name: string, schema: object) => [{ in: 'body', name, schema }];
    const item = { parameters: body('any', { type: 'array' }), post: { parameters: body('pet', TEXT) } };
    const { inputOf } = await serve({ swagger: '2.0', paths: { '/a': item } });
    expect(inputOf('post_a').properties).toEqual({ body: TEXT });
  });

  test('formData is a form, or multipart if it has a file', async () => {
    const tags = list('tags', undefined, 'formData');
    expect(
      (await (await serve(swagger({ parameters: [tags] }))).sent({ body: { tags: ['a', 'b'] } })).body,
    ).toBe('tags=a,b');
    const { sent, inputOf } = await serve(
      swagger({ parameters: [tags, { in: 'formData', name: 'file', type: 'file', required: true }] }),
    );
    expect(inputOf()).toMatchObject({ required: ['body'], properties: { body: { required: ['file'] } } });
    const form = await formOf(
      await sent({ body: { tags: ['a', 'b'], file: { text: 'hi', filename: 'a.txt' } } }),
    );
    expect([form.get('tags'), (form.get('file') as File).name]).toEqual(['a,b', 'a.txt']);
  });
});

describe('a JSON Patch is a list', () => {
  const patching = (...types: string[]) => {
    const parameters = [{ name: 'body', in: 'body', schema: { type: 'object' } }];
    const consumes = types.map((type) => `application/${type}+json`);
    return serve(oneOperation('PATCH /a', { consumes, parameters }, { openapi: undefined, swagger: '2.0' }));
  };

  test('so an object goes as a merge patch', async () => {
    const { headers } = await (await patching('json-patch', 'merge-patch')).sent({ body: { a: 1 } });
    expect(headers['content-type']).toBe('application/merge-patch+json');
  });

  test('even where the document says that it is an object', async () => {
    const body = [{ op: 'remove', path: '/a' }];
    expect(JSON.parse((await (await patching('json-patch')).sent({ body })).body)).toEqual(body);
  });
});

describe('OpenAPI 3.2', () => {
  const mediaTypes = { Upload: { schema: { properties: { file: { contentMediaType: 'image/png' } } } } };
  const latest = (line: string, operation: object) =>
    serve(oneOperation(line, operation, { openapi: '3.2.0', components: { mediaTypes } }));

  test('style: cookie encodes nothing, and allowReserved holds in a path', async () => {
    const parameters = [
      parameter('cookie', 'sid', { style: 'cookie' }),
      parameter('path', 'p', { allowReserved: true }),
    ];
    const { sent } = await latest('GET /{p}', { parameters });
    expect(await sent({ sid: 'a+b==', p: 'a:b@c/?' })).toMatchObject({
      url: '/a:b@c%2F%3F',
      headers: { cookie: 'sid=a+b==' },
    });
    await expect(sent({ sid: 'a; admin=1', p: 'a' })).rejects.toThrow('A cookie is ASCII text');
  });

  test('a media type may be a reference, or describe its items', async () => {
    const content = { 'multipart/form-data': { $ref: '#/components/mediaTypes/Upload' } };
    const upload = await latest('POST /a', { requestBody: { content } });
    expect(upload.inputOf().properties.body.properties.file.properties).toHaveProperty('base64');
    const lines = await latest('POST /a', bodyOf(undefined, 'application/jsonl', { itemSchema: TEXT }));
    expect((await lines.sent({ body: ['a', 'b'] })).body).toBe('"a"\n"b"\n');
  });

  test.each([
    ['querystring', { parameters: [parameter('querystring', 'q')] }],
    ['prefixEncoding', bodyOf({ type: 'array' }, 'multipart/mixed', { prefixEncoding: [{}] })],
  ])('an operation with %s is withheld', async (feature, operation) => {
    expect((await latest('POST /a', operation)).withheld[0]?.reason).toContain(feature);
  });
});
