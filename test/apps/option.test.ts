import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import type { Client } from '@modelcontextprotocol/client';
import { type App, definePlugin, defineTool, Tool } from 'flowforge-mcp';
import { createTestHost } from 'flowforge-mcp/testing';
import { expect, test } from 'vitest';
import { connectFirst, connectSecond, startHttp } from '../support/clients.js';
import { project } from '../support/process.js';

const PAGE = '<!doctype html><p>Grüße</p>';
const MIME_TYPE = 'text/html;profile=mcp-app';
const EXTENSION = 'io.modelcontextprotocol/ui';
const described = {
  name: 'get_chart',
  title: 'Get a chart',
  description: 'Get the chart of sales for this week, day by day. Use it to see a trend at a glance.',
  annotations: { readOnlyHint: true },
};

function charts(app: App | undefined) {
  return definePlugin({ name: 'charts', tools: [defineTool({ ...described, app, run: () => 'Up.' })] });
}

async function urisOf(client: Client) {
  const { tools } = await client.listTools();
  return Object.fromEntries(tools.map(({ name, _meta }) => [name, Object(_meta?.ui).resourceUri]));
}

test.each([connectFirst, connectSecond])(
  "a class's page is read from its file, with its policy",
  async (connect) => {
    const html = pathToFileURL(join(project({ 'my view.html': `\ufeff${PAGE}` }), 'my view.html'));
    const csp = { connectDomains: ['https://api.example.com'] };
    @Tool({ ...described, _meta: { own: 1 }, app: { html, csp, visibility: ['app'] } })
    class GetChart {
      run() {
        return 'Up.';
      }
    }
    const { url } = await startHttp({ plugins: [definePlugin({ name: 'charts', tools: [GetChart] })] });
    const client = await connect(url);
    const uri = 'ui://charts/get_chart';

    expect(client.getServerCapabilities()?.extensions).toHaveProperty([EXTENSION]);
    expect((await client.listTools()).tools[0]?._meta).toEqual({
      own: 1,
      ui: { resourceUri: uri, visibility: ['app'] },
    });
    expect((await client.readResource({ uri })).contents).toEqual([
      { uri, mimeType: MIME_TYPE, text: PAGE, _meta: { ui: { csp } } },
    ]);
    expect((await client.listResources()).resources).toEqual([]);
  },
);

test('a host without Apps does not declare the extension', async () => {
  const client = await connectSecond((await startHttp({ plugins: [charts(undefined)] })).url);
  expect(client.getServerCapabilities()?.extensions?.[EXTENSION]).toBeUndefined();
});

test("each instance has its own page, which follows its tool's name and goes when the tool is dropped", async () => {
  const use = charts({ html: PAGE });
  const { url } = await startHttp({
    plugins: [
      { use, name: 'East', prefix: 'east', preset: 'essential' },
      { use, name: 'west', overrides: { get_chart: { name: 'get_graph' } }, preset: 'essential' },
      { use, name: 'north', tools: { exclude: ['get_chart'] } },
    ],
  });
  const client = await connectSecond(url);
  const uris = await urisOf(client);

  expect(uris).toEqual({ east_get_chart: 'ui://East/get_chart', get_graph: 'ui://west/get_chart' });
  for (const uri of Object.values(uris)) {
    expect((await client.readResource({ uri })).contents).toEqual([{ uri, mimeType: MIME_TYPE, text: PAGE }]);
  }
  await expect(client.readResource({ uri: 'ui://north/get_chart' })).rejects.toThrow('not found');
});

test('a page needs every scope that its tool needs', async () => {
  const keys = [['sales'], ['sales', 'staff']].map((scopes, index) => ({
    name: `key${index}`,
    secret: `a-long-enough-key-number-${index}`,
    scopes,
  }));
  const { url } = await startHttp({
    auth: { type: 'api-key', keys },
    plugins: [
      { use: charts({ html: PAGE }), scopes: ['sales'], overrides: { get_chart: { scopes: ['staff'] } } },
    ],
  });
  const read = async (index: number) =>
    (await connectSecond(url, {}, { 'X-API-Key': `${keys[index]?.secret}` })).readResource({
      uri: 'ui://charts/get_chart',
    });

  await expect(read(0)).rejects.toThrow(/scope/);
  expect((await read(1)).contents).toMatchObject([{ text: PAGE }]);
});

test.each([
  [{ html: new URL('./missing.html', import.meta.url) }, 'There is no file at'],
  [{ html: './view.html' }, 'import.meta.url'],
  [{ html: new URL('https://example.com/view.html') }, "a file's URL"],
  [{ html: PAGE, csp: { connectDomains: ['https://a.example; script-src *'] } }, 'one origin'],
  [{ html: PAGE, csp: { connectDomain: [] } }, 'connectDomain'],
  [{ html: PAGE, visibility: ['user'] }, 'visibility'],
])('%j stops startup', async (app, message) => {
  await expect(createTestHost({ plugins: [charts(app as App)] })).rejects.toThrow(message);
});
