import { definePrompt, defineResource, Tool } from 'flowforge-mcp';
import { describe, expect, it } from 'vitest';
import { ERAS, type RawClient, startHttp } from '../support/clients.js';
import { DESCRIPTION } from '../support/shop.js';
import { source, tool } from '../support/test-host.js';

const NAMES = [...'abcdefg'];
const run = () => '';
const everything = {
  tools: NAMES.map((name) => tool(name)),
  prompts: NAMES.map((name) => definePrompt({ name, description: DESCRIPTION, run })),
  resources: NAMES.flatMap((name) =>
    [`x://${name}`, `x://${name}/{id}`].map((uri) =>
      defineResource({ name, uri, description: DESCRIPTION, run }),
    ),
  ),
};

async function pagesOf(
  client: RawClient,
  method: string,
  field: string,
  cursor?: string,
): Promise<string[][]> {
  const { result } = await client.ask(method, { cursor });
  const rest = result.nextCursor ? await pagesOf(client, method, field, result.nextCursor) : [];
  return [result[field].map(({ name }) => name), ...rest];
}

describe.each(ERAS)('for a client of $era', ({ open }) => {
  it('each list comes in pages of limits.pageBytes, with every entry once', async () => {
    const { url } = await startHttp({
      plugins: [source('all', everything).plugin],
      limits: { pageBytes: 500 },
    });
    const client = await open(url);
    for (const [method, field] of [
      ['tools/list', 'tools'],
      ['prompts/list', 'prompts'],
      ['resources/list', 'resources'],
      ['resources/templates/list', 'resourceTemplates'],
    ]) {
      const pages = await pagesOf(client, method, field);
      expect(pages.length).toBeGreaterThan(2);
      expect(pages.flat()).toEqual(NAMES);
    }
  });

  it('a cursor skips nothing when earlier entries go, and is refused when its own has', async () => {
    const all = source('all', everything);
    const client = await open((await startHttp({ plugins: [all.plugin], limits: { pageBytes: 1 } })).url);
    const { nextCursor: cursor } = (await client.ask('tools/list')).result;
    all.publish({ tools: everything.tools.slice(1) });
    expect((await pagesOf(client, 'tools/list', 'tools', cursor)).flat()).toEqual(NAMES.slice(1));
    all.publish({ tools: everything.tools.slice(2) });
    expect((await client.ask('tools/list', { cursor })).error.code).toBe(-32_602);
  });
});

it('by default a page holds 8 MiB, of classes as of definitions', async () => {
  const _meta = { padding: 'x'.repeat(3 * 1024 * 1024) };
  const names = NAMES.slice(0, 3);
  const classes = names.map((name) => {
    @Tool({ name, description: DESCRIPTION, _meta })
    class Large {
      run() {}
    }
    return Large;
  });
  const listed = async (plugin) => {
    const { url } = await startHttp({
      plugins: [plugin],
      rules: { 'hidden-text': 'off', 'prompt-injection': 'off' },
    });
    return pagesOf(await ERAS[1].open(url), 'tools/list', 'tools');
  };
  expect(await listed(classes)).toEqual([['a', 'b'], ['c']]);
  expect(await listed(names.map((name) => tool(name, { _meta })))).toEqual([['a', 'b'], ['c']]);
});
