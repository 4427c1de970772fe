import { readdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { describe, expect, test } from 'vitest';
import {
  ajv,
  answer,
  bodyOf,
  fileOf,
  hostOf,
  oneOperation,
  parameter,
  ref,
  serve,
  startApi,
  TEXT,
} from './support.js';

/** A host whose tools are never called. */
async function published(spec: string, more: object = {}, entry: object = {}) {
  const { tools, withheld } = await hostOf({ spec, baseUrl: 'http://127.0.0.1:1', ...more }, { entry });
  return { tools, withheld, reason: withheld[0]?.reason };
}

const YAML = `openapi: 3.1.0
x-shared: &shared { in: query, schema: { type: string, enum: [2024-01-01, no] } }
paths:
  /days:
    get:
      operationId: run
      description: |
        Lists the days.
        Oldest first.
      parameters:
        - { <<: *shared, name: since }
`;

describe('formats', () => {
  test.each([
    ['clean', YAML],
    ['with a BOM and CRLF', `\ufeff${YAML.replaceAll('\n', '\r\n')}`],
  ])('YAML, %s, keeps dates as text and merges keys', async (_, text) => {
    const { tools, inputOf } = await serve(text);
    expect(tools[0]?.description).toBe('Lists the days.\nOldest first.\n\nGET /days');
    expect(inputOf().properties.since.enum).toEqual(['2024-01-01', 'no']);
  });

  test('JSON may have a BOM', async () => {
    expect((await serve(`\ufeff${JSON.stringify(oneOperation('GET /a'))}`)).names).toEqual(['run']);
  });

  test('every example of @readme/oas-examples becomes tools with valid schemas that stand alone', async () => {
    const root = 'node_modules/@readme/oas-examples';
    const files = readdirSync(root, { recursive: true, encoding: 'utf8' }).filter((file) =>
      /^\d\.\d.json.[^/\\]+\.json$/.test(file),
    );
    expect(files.length).toBeGreaterThan(50);
    for (const file of files) {
      const { tools, withheld } = await published(join(root, file));
      expect(
        withheld.filter(({ reason }) => !/TRACE|which a GET|no parameter declares/.test(reason)),
        file,
      ).toEqual([]);
      for (const { name, inputSchema: input } of tools) {
        expect(name).toMatch(/^[a-z\d_]+$/);
        expect(ajv.validateSchema(input), `${file} ${name}`).toBe(true);
        expect(JSON.stringify(input)).not.toContain('"$ref":"');
      }
    }
  });

  test('the JSON and the YAML of one API give the same tools', async () => {
    const inputs = async (file: string) =>
      (await published(`node_modules/@readme/oas-examples/2.0/${file}`)).tools.map(
        ({ name, inputSchema: input }) => [name, input],
      );
    const fromJson = await inputs('json/petstore.json');
    expect(fromJson).toHaveLength(20);
    expect(await inputs('yaml/petstore.yaml')).toEqual(fromJson);
  });
});

describe('refusals', () => {
  const laughs = Array.from({ length: 12 }, (_, n) => `a${n + 1}: &a${n + 1} [${Array(9).fill(`*a${n}`)}]`);
  test.each([
    ['other JSON', '{"name":"x"}', 'openapi-invalid', /no `openapi` or `swagger` field/],
    ['an empty file', '', 'openapi-invalid', /not an OpenAPI document/],
    ['Swagger 1', '{"swagger":"1.2"}', 'openapi-invalid', /version/],
    ['paths as a list', '{"openapi":"3.0.0","paths":[]}', 'openapi-invalid', /paths/],
    ['a web page', '<html>\n<a b: c: d', 'openapi-unreadable', /neither JSON nor YAML/],
    ['broken JSON', '{\n"openapi": "3.0.0",\n}', 'openapi-unreadable', /line 2: a trailing comma/],
    ['deep JSON', `{"a":${'['.repeat(100_000)}${']'.repeat(100_000)}}`, 'openapi-too-deep', /200 levels/],
    ['deep YAML', `a: ${'['.repeat(5000)}${']'.repeat(5000)}`, 'openapi-too-deep', /200 levels/],
    ['an alias of itself', 'a: &a [*a]', 'openapi-too-deep', /200 levels/],
    ['an endless text', `{"a":"${'x'.repeat(2_000_001)}"}`, 'openapi-too-large', /two million characters/],
    ['an endless key', `{"${'x'.repeat(2_000_001)}":1}`, 'openapi-too-large', /two million characters/],
    ['millions of objects', `{"a":[${'{},'.repeat(4_000_000)}1]}`, 'openapi-too-large', /640 MB/],
    ['millions of spellings', `{"a":[${'1.0,'.repeat(2_000_000)}1]}`, 'openapi-too-large', /640 MB/],
    ['a mistake after a spelling', '{"a": 1.10,\n"b" 1,\n\n"c": 1}', 'openapi-unreadable', /at line 2: \w/],
    ['as many in YAML', `a: [${'a:,'.repeat(4_000_000)}]`, 'openapi-too-large', /640 MB/],
    ['aliases that multiply', ['a0: &a0 lol', ...laughs].join('\n'), 'openapi-too-large', /aliases/],
  ])('%s', async (_, text, id, message) => {
    await expect(published(fileOf(text))).rejects.toMatchObject({
      id,
      message: expect.stringMatching(message),
    });
  });

  test.each(['\ufeff', ''])('a document in UTF-16 (%#)', async (mark) => {
    const spec = fileOf('');
    writeFileSync(spec, mark + JSON.stringify(oneOperation('GET /a')), 'utf16le');
    await expect(published(spec)).rejects.toMatchObject({
      id: 'openapi-unreadable',
      message: expect.stringContaining('Save it as UTF-8.'),
    });
  });

  test('a document in Windows-1252', async () => {
    const spec = fileOf('');
    writeFileSync(spec, JSON.stringify(oneOperation('GET /café')), 'latin1');
    await expect(published(spec)).rejects.toThrow('is not UTF-8 text');
  });

  test('a URL that answers 404 gets a fix and no line of code, and does not stop startup', async () => {
    const { url } = await startApi(answer({}, 404));
    await expect(published(url)).rejects.toThrow(/it answered 404\. Check the URL: .*openapi\.json\.$/);
    expect((await published(url, {}, { required: false })).tools).toEqual([]);
  });

  test.each([
    [{ baseUrl: 'localhost:4000' }, 'baseUrl: Begin the URL with http:// or https://. Set'],
    [{ baseUrl: 'http://localhost:port' }, 'baseUrl: This is not a valid URL. Check its host and port. Set'],
    [{ baseUrl: 'http://me:pw@localhost' }, 'user name or password. Put those in `headers`.'],
    [{ spec: 'http://me:pw@localhost' }, 'user name or password. Put those in `specHeaders`.'],
  ])('the URL in %j', async (options, message) => {
    await expect(published(fileOf(''), options)).rejects.toThrow(message);
  });

  test('a missing file stops startup, even for an API that is not required', async () => {
    const started = hostOf({ spec: `${fileOf('')}.json` }, { entry: { required: false } });
    await expect(started).rejects.toMatchObject({ id: 'openapi-missing', code: 'config' });
  });

  test('a document past documentBytes, from a file or a URL that never ends', async () => {
    const endless = await startApi((_, response) => response.write(' '.repeat(2000)));
    for (const spec of [fileOf(' '.repeat(2000)), endless.url]) {
      await expect(published(spec, { documentBytes: 1000 })).rejects.toMatchObject({
        id: 'openapi-too-large',
      });
    }
  });

  test('references that make a small document a huge listing', async () => {
    const item = { get: { description: 'word '.repeat(200_000) } };
    const paths = Object.fromEntries(Array.from({ length: 100 }, (_, n) => [`/${n}`, { $ref: '#/x-item' }]));
    const spec = fileOf({ openapi: '3.1.0', paths, 'x-item': item });
    await expect(published(spec)).rejects.toMatchObject({ id: 'openapi-too-large' });
  });

  test('a tag that no operation has', async () => {
    const spec = fileOf(oneOperation('GET /a', { tags: ['issue'] }));
    await expect(published(spec, { tags: ['isue'] })).rejects.toThrow(
      '"isue". In `tags`, choose from ["issue"]',
    );
  });

  test('a file without a usable server', async () => {
    const spec = fileOf(oneOperation('GET /a', {}, { servers: [{ url: '/v1' }] }));
    await expect(published(spec, { baseUrl: undefined })).rejects.toMatchObject({ id: 'openapi-base-url' });
  });
});

describe('operations that cannot be served', () => {
  const paths = {
    '/good': { get: { tags: ['kept'] }, trace: {} },
    '/dangling': { post: bodyOf(ref('Missing')) },
    '/circle': { get: { parameters: [{ $ref: '#/components/parameters/self' }] } },
    '/undeclared/{id}': { get: {} },
    '/a/../admin': { get: {} },
    '/search': { get: bodyOf(TEXT) },
    '/header': { get: { parameters: [parameter('header', 'two words')] } },
    '/newer': { query: {} },
    '/lost': { $ref: '#/nowhere' },
  };
  const components = { parameters: { self: { $ref: '#/components/parameters/self' } } };
  const spec = () => fileOf({ openapi: '3.0.0', paths, components });

  test('each is withheld alone, with the reason', async () => {
    const { tools, withheld } = await published(spec());
    expect(tools.map(({ name }) => name)).toEqual(['get_good']);
    expect(Object.fromEntries(withheld.map(({ name, reason }) => [name, reason]))).toEqual({
      trace_good: expect.stringContaining('TRACE'),
      post_dangling: expect.stringContaining('"#/components/schemas/Missing" points at nothing'),
      get_circle: expect.stringContaining('circle'),
      get_undeclared_id: expect.stringContaining('{id}'),
      get_a_admin: expect.stringContaining('segment'),
      get_search: expect.stringContaining('requires a body'),
      get_header: expect.stringContaining('"two words"'),
      query_newer: expect.stringContaining('3.2'),
      path_lost: expect.stringContaining('#/nowhere'),
    });
  });

  test('what the filter or the tags drop is never converted', async () => {
    expect((await published(spec(), {}, { tools: { include: ['get_good'] } })).withheld).toEqual([]);
    const { tools, withheld } = await published(spec(), { tags: ['kept'] });
    expect([...tools, ...withheld].map(({ name }) => name)).toEqual(['get_good', 'query_newer', 'path_lost']);
  });
});

describe('references to other files', () => {
  const referring = ($ref: string) =>
    oneOperation('POST /a', bodyOf({ $ref }), { components: { schemas: { Id: TEXT } } });
  const PET =
    'properties: { id: { $ref: "../spec#/components/schemas/Id" }, age: { $ref: "#/Age" } }\nAge: { type: integer }';
  const pet = { type: 'object', properties: { id: TEXT, age: { type: 'integer' } } };

  test('each is read relative to the file that has it', async () => {
    const { tools } = await published(
      fileOf(referring('models/my%20pet.yaml'), { 'api/models/my pet.yaml': PET }),
    );
    expect(tools[0]?.inputSchema).toMatchObject({ properties: { body: pet } });
  });

  test("so is a discriminator's mapping, which alone may name a file", async () => {
    const { tools } = await published(
      fileOf(referring('models/pet.yaml'), {
        'api/models/pet.yaml': 'discriminator: { propertyName: kind, mapping: { cat: cat.yaml } }',
        'api/models/cat.yaml': 'allOf: [{ $ref: pet.yaml }, { properties: { lives: { type: integer } } }]',
      }),
    );
    const cat = { properties: { kind: { enum: ['cat'] }, lives: { type: 'integer' } } };
    expect(tools[0]?.inputSchema).toMatchObject({ properties: { body: { anyOf: [cat] } } });
  });

  test('a value that has the key $ref stays as it is', async () => {
    const value = { $ref: 'other.json#/a' };
    const schema = { default: value, enum: [value], example: value };
    const { tools } = await published(
      fileOf(referring('body.json'), { 'api/body.json': JSON.stringify(schema) }),
    );
    expect(tools[0]?.inputSchema.properties?.body).toEqual({
      default: value,
      enum: [value],
      examples: [value],
    });
  });

  test("none leaves the document's folder", async () => {
    const others = { 'secret.json': '{"description":"hunter2"}', 'api-2/secret.json': '{}' };
    for (const $ref of [
      '../secret.json',
      '%2e%2e/secret.json',
      '..%2fsecret.json',
      '../api-2/secret.json',
      'link.json',
    ]) {
      const spec = fileOf(referring($ref), others);
      symlinkSync('../secret.json', join(dirname(spec), 'link.json'));
      expect((await published(spec)).reason, $ref).toContain("outside the document's folder");
    }
  });

  test('a file that does not parse is not quoted', async () => {
    const { reason } = await published(fileOf(referring('keys'), { 'api/keys': '{ KEY=hunter2' }));
    expect(reason).toContain('not valid JSON');
    expect(reason).not.toContain('hunter2');
  });

  test('an error names the server that a redirect led to', async () => {
    const last = await startApi(answer('', 404));
    const first = await startApi(answer('', 302, { location: last.url }));
    await expect(published(first.url)).rejects.toThrow(`it redirected to ${last.url}, which answered 404`);
  });

  test('a file fetches no URL, and a URL reads no file', async () => {
    const local = fileOf('{"type":"string"}');
    const site = await startApi(answer(referring(`file://${local}`)));
    expect((await published(fileOf(referring(`${site.url}/a.json`)), { remoteRefs: true })).reason).toContain(
      'outside',
    );
    expect(site.requests).toEqual([]);
    expect((await published(`${site.url}/spec`, { remoteRefs: true })).reason).toContain('outside');
  });

  test('a split document behind a login loads with remoteRefs and specHeaders', async () => {
    const site = await startApi((request, response) => {
      if (request.headers.authorization !== 'Bearer docs') return response.writeHead(401).end();
      return answer(request.url === '/v1/spec' ? referring('models/pet.yaml') : PET)(request, response);
    });
    const spec = `${site.url}/v1/spec`;
    const specHeaders = { Authorization: 'Bearer docs' };
    await expect(published(`${spec}?key=hunter2`)).rejects.toThrow(
      `${spec}: it answered 401. Put its credentials in`,
    );
    expect((await published(spec, { specHeaders })).reason).toContain('remoteRefs');
    const { tools } = await published(spec, { specHeaders, remoteRefs: true });
    expect(tools[0]?.inputSchema).toMatchObject({ properties: { body: pet } });
  });
});

describe('the base URL', () => {
  test.each([
    [{ servers: [{ url: '../api/{version}/', variables: { version: { default: 'v2' } } }] }, '/api/v2/pets'],
    [{}, '/pets'],
    [{ openapi: undefined, swagger: '2.0', basePath: '/api/v1' }, '/api/v1/pets'],
  ])("%j is resolved against the document's URL", async (rest, url) => {
    const site = await startApi(answer(oneOperation('GET /pets', {}, rest)));
    await (await hostOf({ spec: `${site.url}/docs/spec.json` })).call('run');
    expect(site.last().url).toBe(url);
  });

  test("an operation's own server gets no credentials, and yields to baseUrl", async () => {
    const [api, uploads] = [await startApi(), await startApi()];
    const spec = fileOf(
      oneOperation('GET /a', { servers: [{ url: uploads.url }] }, { servers: [{ url: api.url }] }),
    );
    const headers = { 'X-Key': 'key-of-the-api' };
    await (await hostOf({ spec, headers })).call('run');
    await (await hostOf({ spec, headers, baseUrl: `${api.url}/v3` })).call('run');
    expect(uploads.requests.map((request) => request.headers['x-key'])).toEqual([undefined]);
    expect(api.requests).toMatchObject([{ url: '/v3/a', headers: { 'x-key': 'key-of-the-api' } }]);
  });
});
