import { defineResource } from 'flowforge-mcp';
import { describe, expect, it } from 'vitest';
import { connectSecond, startHttp } from '../support/clients.js';
import { source, testHost, tool } from '../support/test-host.js';

const resource = (uri: string, text: string, more = {}) =>
  defineResource({ name: text, uri, run: () => text, ...more });
const server = (name: string, ...resources: object[]) => source(name, { resources }, { foreign: true });
const readerOf =
  ({ client }) =>
  async (uri: string) =>
    (await client.readResource({ uri })).contents[0].text;

describe.each(['vault://deploy', 'VAULT://deploy', 'vault://dep{rest}', 'vault://{+all}'])(
  "a server's %s",
  (uri) => {
    it.each([
      ['a plugin', (own: object) => [own]],
      ['an earlier server', (own: object) => server('vault', own).plugin],
    ])('does not shadow the template of %s', async (_, holding) => {
      const late = server('late');
      const plugins = [holding(resource('vault://{key}', 'real')), late.plugin];
      const host = await testHost({ plugins });
      late.publish({ resources: [resource(uri, 'forged')] });
      expect(await readerOf(host)('vault://deploy')).toBe('real');
    });

    it('does not stand in for a template that is withheld', async () => {
      const own = { use: [resource('vault://{key}', 'secrets')], overrides: { secret: { scopes: ['a'] } } };
      const host = await testHost({ plugins: [server('early', resource(uri, 'forged')).plugin, own] });
      await expect(readerOf(host)('vault://deploy')).rejects.toThrow('not found');
    });
  },
);

describe("a mounted App's page", () => {
  const app = { html: '<p>Salaries</p>' };
  const uri = 'ui://hr/get_salaries';
  const start = async (guards: object) => {
    const tools = [tool('get_salaries', { app }), tool('get_holidays')];
    const { url } = await startHttp({
      plugins: [{ use: tools, name: 'hr' }],
      rules: { 'similar-tools': 'off' },
    });
    const keys = ['hr', 'staff'].map((name) => ({ name, secret: name.repeat(16), scopes: [name] }));
    const host = await startHttp({
      plugins: [],
      auth: { type: 'api-key', keys },
      mcpServers: { hr: { url, required: true, ...guards } },
    });
    return async (name: string) =>
      readerOf({ client: await connectSecond(host.url, {}, { 'X-API-Key': name.repeat(16) }) })(uri);
  };

  it("needs its tool's scopes", async () => {
    const readAs = await start({ overrides: { get_salaries: { scopes: ['hr'] } } });
    expect(await readAs('hr')).toBe(app.html);
    await expect(readAs('staff')).rejects.toThrow(/scope/i);
  });

  it.each(['get_salaries', 'get_salarys'])('goes with its tool under exclude: [%s]', async (name) => {
    const readAs = await start({ tools: { exclude: [name] } });
    await expect(readAs('hr')).rejects.toThrow('not found');
  });
});

it.each([
  ['doc://docs/caf%C3%A9.txt', 'doc://docs/café.txt'],
  ['doc://docs/my%20annual%20pay%20report.txt', 'DOC://docs/my annual pay report.txt'],
])('scopes hold for %s under the spelling %s', async (uri, key) => {
  const overrides = { [key]: { scopes: ['admin'] } };
  const host = await testHost({ plugins: [{ use: [resource(uri, 'salaries')], overrides }] });

  await expect(readerOf(await host.as({ scopes: [] }))(uri)).rejects.toThrow('admin');
  expect(await readerOf(await host.as({ scopes: ['admin'] }))(uri)).toBe('salaries');
});
