import { definePlugin, defineTool } from 'flowforge-mcp';
import { expect, test } from 'vitest';
import { connectFirst, connectSecond, startHttp } from '../support/clients.js';

const html = '<!doctype html><p>Sales</p>';
const csp = { resourceDomains: ['https://cdn.example.com'] };
const chart = defineTool({
  name: 'get_chart',
  description: 'Get the chart of sales for this week, day by day. Use it to see a trend at a glance.',
  annotations: { readOnlyHint: true },
  app: { html, csp, visibility: ['model', 'app'] },
  run: () => 'Up.',
});

test.each([connectFirst, connectSecond])(
  "a mounted server's App passes through, though it lists no page",
  async (connect) => {
    const upstream = await startHttp({ plugins: [definePlugin({ name: 'charts', tools: [chart] })] });
    const { url } = await startHttp({
      plugins: [],
      mcpServers: { sales: { url: upstream.url, required: true } },
    });
    const client = await connect(url);
    const uri = 'ui://charts/get_chart';

    expect(client.getServerCapabilities()?.extensions).toHaveProperty(['io.modelcontextprotocol/ui']);
    expect((await client.listTools()).tools).toMatchObject([
      { name: 'sales_get_chart', _meta: { ui: { resourceUri: uri, visibility: ['model', 'app'] } } },
    ]);
    expect((await client.readResource({ uri })).contents).toEqual([
      { uri, mimeType: 'text/html;profile=mcp-app', text: html, _meta: { ui: { csp } } },
    ]);
  },
);
