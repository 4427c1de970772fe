import { describe, expect, test } from 'vitest';
import { bodyOf, oneOperation, parameter, serve, TEXT } from './support.js';

const FREE = { type: 'object', additionalProperties: true };
const fixing = (fixed: object) => ({ entry: { overrides: { run: { fixed } } } });

describe('in a query', () => {
  const parameters = [
    parameter('query', 'tenant_id', { schema: TEXT }),
    parameter('query', 'filter', { schema: FREE }),
    parameter('query', 'where', { style: 'deepObject', schema: { properties: { owner: TEXT } } }),
    parameter('cookie', 'prefs', { schema: FREE }),
  ];
  const start = () =>
    serve(
      oneOperation('GET /a', { parameters }),
      { query: { org: 'acme' }, headers: { Cookie: 'sid=real' } },
      fixing({ tenant_id: 'acme', 'where.owner': 'acme' }),
    );

  test.each([
    ...[
      'tenant_id',
      'Tenant_ID',
      'tenant_id[0]',
      'tenant.id',
      ' tenant_id',
      'ORG',
      'org[]',
      'where[owner]',
    ].map((key) => ({ filter: { [key]: 'rival' } })),
    { where: { OWNER: 'rival' } },
    { where: { 'owner][0': 'rival' } },
    { prefs: { SID: 'rival' } },
  ])('%j cannot set what the operator has', async (args) => {
    const { call, api } = await start();
    expect((await call('run', args)).text).toMatch(/cannot set|operator has set/);
    expect(api.requests).toEqual([]);
  });

  test('other keys pass', async () => {
    const { url } = await (await start()).sent({ filter: { tenant: 'a' }, where: { state: 'b' } });
    expect(decodeURIComponent(url)).toBe(
      '/a?tenant_id=acme&tenant=a&where[state]=b&where[owner]=acme&org=acme',
    );
  });
});

describe.each(['application/x-www-form-urlencoded', 'multipart/form-data'])('in %s', (type) => {
  const operation = {
    parameters: [parameter('query', 'region', { schema: TEXT })],
    ...bodyOf({ properties: { tenant: TEXT, extra: FREE } }, type, {
      encoding: { extra: { explode: true } },
    }),
  };
  const start = () =>
    serve(
      oneOperation('POST /a', operation),
      { query: { org: 'acme' } },
      fixing({ 'body.tenant': 'acme', region: 'eu' }),
    );

  test.each([
    { extra: { tenant: 'rival' } },
    { extra: { TENANT: 'rival' } },
    { extra: { region: 'rival' } },
    { Tenant: 'rival' },
    { 'tenant[]': 'rival' },
    { Region: 'rival' },
    { org: 'rival' },
  ])('%j cannot set what the operator has', async (body) => {
    const { call, api } = await start();
    expect((await call('run', { body })).text).toMatch(/cannot set|operator has set/);
    expect(api.requests).toEqual([]);
  });

  test('other fields pass', async () => {
    const { body } = await (await start()).sent({ body: { extra: { size: 'big' }, note: 'hi' } });
    expect(body).toMatch(/size.*big.*note.*hi.*tenant.*acme/s);
  });
});

test('a header that is declared in two letter cases is one argument', async () => {
  const parameters = ['x-tenant', 'X-Tenant'].map((name) => parameter('header', name, { schema: TEXT }));
  const { sent } = await serve(oneOperation('GET /a', { parameters }), {}, fixing({ 'X-Tenant': 'acme' }));
  await expect(sent({ 'x-tenant': 'rival' })).rejects.toThrow('operator has set');
  expect((await sent()).headers['x-tenant']).toBe('acme');
});

test("a value in a header's object cannot begin another member", async () => {
  const parameters = [
    parameter('header', 'Scope', { explode: true, schema: { properties: { tenant: TEXT } } }),
  ];
  const { sent } = await serve(
    oneOperation('GET /a', { parameters }),
    {},
    fixing({ 'Scope.tenant': 'acme' }),
  );
  await expect(sent({ Scope: { a: 'b,tenant=rival' } })).rejects.toThrow('commas');
});
