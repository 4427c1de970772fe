// Search with the real default model, which the first run downloads. `npm run test:embeddings` installs the library.
import { once } from 'node:events';
import { readFileSync, symlinkSync } from 'node:fs';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { connectSecond } from '../support/clients.js';
import { project, ROOT, serveHttp } from '../support/process.js';

const MODEL = 'Xenova/all-MiniLM-L6-v2';
const CACHE = join(ROOT, 'test/embeddings/node_modules/.cache');
const MODEL_FOLDER = join(CACHE, 'flowforge-mcp/models', MODEL);
const PLUGIN = `
  import { defineTool } from 'flowforge-mcp';
  const tool = (name, description) => defineTool({ name, description, annotations: { readOnlyHint: true }, run: () => name });
  export const forecast = tool('get_forecast', 'Gives the weather forecast for a city.');
  export const recipes = tool('list_recipes', 'Lists recipes by their ingredients.');
  export const flights = tool('list_flights', 'Lists the flights between two airports.');`;

async function expectMeaning(embeddings: unknown, env: Record<string, string>) {
  const config = { plugins: ['./tools.ts'], preset: 'essential', search: { embeddings }, store: ':memory:' };
  const cwd = project({ '.flowforgerc.json': JSON.stringify(config), 'tools.ts': PLUGIN });
  symlinkSync(join(ROOT, 'test/embeddings/node_modules'), join(cwd, 'node_modules'));
  const host = await serveHttp([], { cwd, env });
  const client = await connectSecond(host.url);
  await client.listTools();
  await vi.waitFor(() => expect(host.stderr).toMatch(/search by meaning is ready|words alone/), 100_000);
  expect(host.stderr).not.toMatch(/words alone/);

  const first = async (query: string) => {
    const { structuredContent } = await client.callTool({ name: 'find_tools', arguments: { query } });
    return (structuredContent as { tools: { name: string }[] }).tools[0]?.name;
  };
  expect(await first('will it rain tomorrow')).toBe('get_forecast');
  expect(await first('cook dinner')).toBe('list_recipes');
  expect(await first('plane ticket')).toBe('list_flights');
  expect(await first('asdfghjkl')).toBeUndefined();
  host.child.kill('SIGTERM');
  expect(await host.exited).toBe(0);
}

async function listen(handle: Parameters<typeof createServer>[1]) {
  const server = createServer(handle).listen(0, '127.0.0.1');
  await once(server, 'listening');
  onTestFinished(() => void server.close().closeAllConnections());
  return `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
}

test('the default model finds tools that share no word with the query', () =>
  expectMeaning(true, { XDG_CACHE_HOME: CACHE }));

test('once downloaded, it needs no hub, by its name or by its folder', async () => {
  const asked: unknown[] = [];
  const HF_ENDPOINT = await listen((request, response) => {
    asked.push(request.url);
    response.writeHead(500).end();
  });
  await expectMeaning({ model: MODEL }, { XDG_CACHE_HOME: CACHE, HF_ENDPOINT });
  await expectMeaning({ model: MODEL_FOLDER }, { XDG_CACHE_HOME: project(), HF_ENDPOINT });
  expect(asked).toEqual([]);
});

test('it is downloaded from a mirror that redirects', async () => {
  const files = await listen(({ url = '' }, response) => {
    try {
      response.end(readFileSync(join(MODEL_FOLDER, url.replace(/.*\/main\//, ''))));
    } catch {
      response.writeHead(404).end();
    }
  });
  const HF_ENDPOINT = await listen(({ url }, response) =>
    response.writeHead(302, { location: files + url }).end(),
  );
  await expectMeaning(true, { XDG_CACHE_HOME: project(), HF_ENDPOINT });
});
