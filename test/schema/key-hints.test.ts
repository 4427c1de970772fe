import { jsonSchema, undeclaredKeys, z } from 'flowforge-mcp';
import { describe, expect, it } from 'vitest';
import type { JsonObject } from '../../core/model/json.js';
import { checkInput, checkParam, holding, problemsOf } from './checking.js';

const text = z.string().optional();
const body = z
  .strictObject({
    state: text,
    title: text,
    body: text,
    labels: z.array(z.strictObject({ colour: text })).optional(),
    due: z.strictObject({ day: text }).optional(),
  })
  .optional();
const edit = z.strictObject({ owner: text, repo: text, query: text, issue_number: text, body });
const json = z.toJSONSchema(edit) as JsonObject;

describe.each([
  ['zod', edit],
  ['JSON Schema', json],
])('an unknown key under %s', (_, schema) => {
  it.each<[JsonObject, string]>([
    [{ owner: 'a', repo: 'b', state: 'closed' }, 'It belongs at body.state, as in {"body":{"state":…}}.'],
    [{ 'body.state': 'closed' }, 'It belongs at body.state, as in {"body":{"state":…}}.'],
    [{ 'body[due][day]': '1' }, 'It belongs at body.due.day, as in {"body":{"due":{"day":…}}}.'],
    [{ body: { 'body.title': 'a' } }, 'It belongs at body.title, as in {"body":{"title":…}}.'],
    [{ colour: 'red' }, 'It belongs at body.labels.0.colour, as in {"body":{"labels":[{"colour":…}]}}.'],
    [{ body: { owner: 'a' } }, 'It belongs at the top level, as in {"owner":…}.'],
    [{ body: { labels: [{}, { title: 'a' }] } }, 'It belongs at body.title, as in {"body":{"title":…}}.'],
    [{ status: 'closed' }, 'Did you mean body.state, as in {"body":{"state":…}}?'],
    [{ body: { status: 'closed' } }, 'Did you mean "state"?'],
    [{ repository: 'b' }, 'Did you mean "repo"?'],
    [{ q: 'b' }, 'Did you mean "query"?'],
    [{ number: '1' }, 'Did you mean "issue_number"?'],
    [{ data: { state: 'closed' } }, 'Did you mean "body"?'],
    [{ params: { owner: 'a', repo: 'b' } }, 'Its fields belong one level up, without "params".'],
  ])('%j is pointed to its place', async (sent, hint) => {
    expect(await problemsOf(checkInput(schema, sent))).toContain(`unknown parameter. ${hint} Valid here: `);
  });

  it.each<JsonObject>([
    { page: 1 },
    { id: 1 },
    { repo: 'a', repository: 'b' },
    { owner: 'a', body: { owner: 'b' } },
    { 'other.state': 1 },
    { ['state'.repeat(100_000)]: 1 },
  ])('gets no far-fetched guess (%#)', async (sent) => {
    expect(await problemsOf(checkInput(schema, sent))).toContain('unknown parameter. Valid here: ');
  });

  it('that is the text of an object of the same name is pointed inside it', async () => {
    expect(await problemsOf(checkInput(schema, { body: 'Hi' }))).toMatch(
      /^body: got "Hi"\. .*\. Did you mean body\.body, as in \{"body":\{"body":…\}\}\?$/,
    );
  });
});

it.each<[string, string[], string | undefined]>([
  ['per_page', ['page', 'limit'], 'limit'],
  ['limit', ['page', 'perPage'], 'perPage'],
  ['pagesize', ['page'], undefined],
  ['page', ['per_page'], undefined],
  ['state_reason', ['state'], undefined],
  ['no_cache', ['cache'], undefined],
  ['repository_id', ['repo', 'id'], undefined],
  ['repository_name', ['repo'], 'repo'],
  ['filePath', ['path'], 'path'],
  ['user_nmae', ['username'], 'username'],
])('a guess keeps the meaning: %s among %j gets %s', async (sent, names, meant) => {
  const schema = z.strictObject(Object.fromEntries(names.map((name) => [name, text])));
  const problems = await problemsOf(checkInput(schema, { [sent]: 1 }));
  expect(/Did you mean "(.*)"/.exec(problems)?.[1]).toBe(meant);
});

describe.each([(schema: z.ZodType) => schema, z.toJSONSchema])('a description (%#)', (form) => {
  const labels = z.array(z.int().min(1)).nullable().describe('list of label ids\n\nMore.');
  const schema = form(z.object({ labels, size: z.int().min(1).describe('word '.repeat(99)) }).partial());
  const problems = (sent: JsonObject) => problemsOf(checkInput(schema as JsonObject, sent));

  it('is quoted for a wrong type, once and briefly', async () => {
    expect((await problems({ labels: ['bug', 'docs'] })).match(/About.*/g)).toEqual([
      'About labels: list of label ids',
    ]);
    expect(await problems({ size: 'big' })).toMatch(/\. About size: [word ]{90,100}…$/);
    expect(await problems({ size: 0 })).not.toContain('About');
  });
});

it("a misplaced key is found in a @Param's JSON Schema", async () => {
  expect(await problemsOf(checkParam(jsonSchema(json), { state: 'closed' }))).toContain(
    'value.state: unknown parameter. It belongs at value.body.state',
  );
});

it('a misplaced key that the schema allows is pointed out only if the call fails', async () => {
  const open = (rest: object) => holding({ type: 'object', properties: { state: {} }, ...rest });
  const sent = { value: {}, state: 'closed', other: 1 };
  expect(await checkInput(open({}), sent)).toEqual({ value: sent });
  expect((await problemsOf(checkInput(open({ required: ['state'] }), sent))).split('\n')).toEqual([
    'value.state: missing, but required. Expected a value',
    'state: unknown parameter. It belongs at value.state, as in {"value":{"state":…}}.',
  ]);
});

it('a key of several places names each, and a schema that contains itself ends the search', async () => {
  const names = Array.from({ length: 50 }, (_, index) => `side${index}`);
  const sides = Object.fromEntries(names.map((name) => [name, { $ref: '#/$defs/node' }]));
  const node = { type: 'object', properties: { zip: {}, ...sides } };
  const schema = { type: 'object', properties: sides, additionalProperties: false, $defs: { node } };
  expect(await problemsOf(checkInput(schema, { zip: 1 }))).toMatch(
    /It belongs at side0\.zip or side1\.zip or side2\.zip or \d+ more/,
  );
});

describe('a list that is cut says so', () => {
  const names = Array.from({ length: 1000 }, (_, index) => `name_${index}`);
  const fields = z.strictObject(Object.fromEntries(names.map((name) => [name, text])));
  const forms = z.union(names.slice(0, 30).map((name) => z.strictObject({ [name]: z.int() })));

  it.each<[string, z.ZodType | JsonObject, JsonObject, number]>([
    ['of parameters', fields, { other: 1 }, 1000],
    ['of choices under zod', z.object({ value: z.enum(names) }), { value: 'x' }, 1000],
    ['of choices under JSON Schema', holding({ enum: names }), { value: 'x' }, 1000],
    ['of forms', z.object({ value: forms }), { value: {} }, 30],
  ])('%s', async (_, schema, sent, total) => {
    const problems = await problemsOf(checkInput(schema, sent));
    const more = Number(/ (\d+) more\W?$/.exec(problems)?.[1]);
    expect((problems.match(/name_\d+/g)?.length ?? 0) + more).toBe(total);
  });
});

describe('undeclaredKeys', () => {
  const listing = (...names: string[]) => ({
    properties: Object.fromEntries(names.map((name) => [name, {}])),
  });
  const pathsIn = (schema: object, value: unknown) =>
    undeclaredKeys({ value }, holding(schema)).keys.map(({ path }) => path);

  it.each<[string, object, unknown, string[]]>([
    ['an object', listing('a'), { a: 1, b: 1 }, ['value.b']],
    ['a list, once', { items: listing('a') }, [{ a: 1 }, { b: 1 }, { b: 1 }], ['value.1.b']],
    ["a map's values", { additionalProperties: listing('a') }, { any: { b: 1 } }, ['value.any.b']],
    ['a union', { anyOf: [listing('a'), listing('b')] }, { a: 1, b: 1, c: 1 }, ['value.c']],
    ['a union with a free form', { anyOf: [listing('a'), { type: 'object' }] }, { c: 1 }, []],
    ['a free-form object', { type: 'object' }, { b: { c: 1 } }, []],
    ['an open object', { ...listing('a'), additionalProperties: true }, { b: 1 }, []],
    ['patterns', { ...listing('a'), patternProperties: { '^x-': {} } }, { 'x-b': 1 }, []],
    ['a key that is only required', { ...listing('a'), required: ['b'] }, { b: 1 }, []],
  ])('in %s', (_, schema, value, paths) => {
    expect(pathsIn(schema, value)).toEqual(paths);
  });

  it('names nothing that is hidden', () => {
    const isHidden = (path: string) => path === 'tenant' || path === 'region';
    expect(undeclaredKeys({ tenant: 1, region: 1, tenants: 1 }, listing('tenant'), isHidden).keys).toEqual([
      { path: 'tenants', hint: undefined },
    ]);
  });

  it('gives the first twenty', () => {
    const value = Object.fromEntries(Array.from({ length: 21 }, (_, index) => [`key${index}`, 1]));
    expect(undeclaredKeys({ value }, holding(listing('a')))).toMatchObject({
      keys: { length: 20 },
      hasMore: true,
    });
  });
});
