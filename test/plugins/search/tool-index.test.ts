import type { CatalogTool } from 'flowforge-mcp';
import { expect, test, vi } from 'vitest';
import { documentOf } from '../../../plugins/search/document.js';
import { readingsOf } from '../../../plugins/search/query.js';
import { ToolIndex } from '../../../plugins/search/tool-index.js';

vi.mock('../../../plugins/search/document.js', { spy: true });

function tool(plugin: string, name: string, description: string, properties: object = {}): CatalogTool {
  const listing = { name, description, inputSchema: { type: 'object', properties } };
  return { listing, plugin, tags: [] };
}

async function namesFor(tools: readonly CatalogTool[], query: string, limit = 5, index = new ToolIndex()) {
  return (await index.search(tools, { query, limit, isAllowed: () => true })).map(
    ({ tool }) => tool.listing.name,
  );
}

const CATALOG = [
  tool('forge', 'createPullRequest', 'Propose that one branch be merged into another on GitHub.'),
  tool('forge', 'get-me', 'The signed-in account.'),
  tool('forge', 'delete_branch', 'Delete a branch.'),
  tool('forge', 'list_branches', 'List the branches, before you create or delete a branch.'),
  tool('ledger', 'export', 'Write the books to a file.', {
    options: { type: 'object', properties: { format: { anyOf: [{ enum: ['csv', 'parquet'] }] } } },
    country: { enum: ['US', 'FR'] },
    form: { enum: [1099] },
    fiscalYear: { type: 'integer', description: 'As the auditor counts it.' },
  }),
  tool('places', 'reserve_table', 'Reserve a table at a café.'),
  tool('places', 'tianqi', '查询指定城市的天气预报'),
  tool('places', 'luxian', '规划两个城市之间的驾车路线'),
  tool('chat', 'toukou', 'チャットに新しいメッセージを投稿します。'),
  tool('chat', 'ichiran', 'チャットのメンバー一覧を取得します。'),
];

test.each([
  ['a part of a name', 'pull', 'createPullRequest'],
  ['a name, before a tool that mentions its words', 'delete branch', 'delete_branch'],
  ['another form of a word', 'merging', 'createPullRequest'],
  ['a word that was written with humps', 'github', 'createPullRequest'],
  ['a synonym', 'remove a branch', 'delete_branch'],
  ['a short form', 'open PRs', 'createPullRequest'],
  ['the start of a word', 'audi', 'export'],
  ['a stop word in a name', 'me', 'get-me'],
  ["a plugin's name", 'ledger', 'export'],
  ["a parameter's name", 'fiscal year', 'export'],
  ['a nested enum value', 'parquet', 'export'],
  ['an enum value that looks like a stop word', 'US', 'export'],
  ['an enum value that is a number', '1099', 'export'],
  ['a word without its accent', 'CAFE', 'reserve_table'],
  ['Chinese', '明天北京天气怎么样', 'tianqi'],
  ['Japanese', 'メッセージを送りたい', 'toukou'],
  ['half-width Japanese', 'ﾒﾝﾊﾞｰ', 'ichiran'],
])('it finds by %s', async (_, query, name) => {
  expect((await namesFor(CATALOG, query))[0]).toBe(name);
});

test.each(['zeppelin', '?!', ' ', '__proto__ constructor'])('%j finds nothing', async (query) => {
  expect(await namesFor(CATALOG, query)).toEqual([]);
});

test('an exact name comes first, and names break a tie', async () => {
  const tools = ['b_find', 'find_b', 'a_find'].map((name) => tool('p', name, 'Find.'));
  expect(await namesFor(tools, 'find')).toEqual(['a_find', 'b_find', 'find_b']);
  expect(await namesFor(tools, 'find_b', 1)).toEqual(['find_b']);
});

test('a name with nothing but the words asked for beats a longer one with a shorter description', async () => {
  const tools = [
    tool(
      'api',
      'api_issues_create',
      'Create an issue. Anyone with access can, and watchers are then notified.',
    ),
    tool('api', 'api_reactions_create_for_issue', 'Create a reaction for an issue.'),
  ];
  expect(await namesFor(tools, 'create an issue', 1)).toEqual(['api_issues_create']);
});

test('the limit counts only the tools that are allowed', async () => {
  const isAllowed = ({ listing }: CatalogTool) => listing.name !== 'delete_branch';
  const found = await new ToolIndex().search(CATALOG, { query: 'delete branch', limit: 1, isAllowed });
  expect(found.map(({ tool }) => tool)).toEqual([CATALOG[3]]);
});

test('it follows a change by indexing only the tools that read differently', async () => {
  const index = new ToolIndex();
  const many = () => Array.from({ length: 250 }, (_, n) => tool('p', `tool_${n}`, `Count ${n} sheep.`));
  await namesFor([...many(), tool('p', 'old', 'Walrus.'), tool('p', 'edited', 'Walrus.')], 'sheep', 5, index);
  vi.mocked(documentOf).mockClear();

  const next = [...many(), tool('p', 'edited', 'Otter.'), tool('p', 'fresh', 'Otter.')];
  const found = await Promise.all(['otter', 'walrus'].map((query) => namesFor(next, query, 5, index)));

  expect(found).toEqual([['edited', 'fresh'], []]);
  expect(new Set(vi.mocked(documentOf).mock.calls.map(([name]) => name))).toEqual(
    new Set(['old', 'edited', 'fresh']),
  );
  const [seventh] = await index.search(next, { query: 'tool_7', limit: 1, isAllowed: () => true });
  expect(seventh?.tool).toBe(next[7]);
});

test('a word that was asked for before is ranked anew after a change', async () => {
  const index = new ToolIndex();
  const kept = tool('p', 'kept', 'Feed a walrus or any other animal in the zoo.');
  const before = [kept, tool('p', 'old', 'Walrus.')];
  expect(await namesFor(before, 'walrus', 5, index)).toEqual(['old', 'kept']);
  expect(await namesFor(before, 'walrus', 5, index)).toEqual(['old', 'kept']);
  expect(await namesFor([kept], 'walrus', 5, index)).toEqual(['kept']);
  expect(await namesFor([kept, tool('p', 'fresh', 'Walrus.')], 'walrus', 5, index)).toEqual([
    'fresh',
    'kept',
  ]);
});

test('only the start of a huge listing or query counts', async () => {
  const words = Array.from({ length: 100_000 }, (_, n) => `w${n}x`);
  const tools = [tool('p', 'huge', words.join(' '), { kind: { enum: words } })];
  expect(await namesFor(tools, 'w100x')).toEqual(['huge']);
  expect(await namesFor(tools, 'w9999x')).toEqual([]);
  expect(readingsOf(words.slice(0, 300).join(' '))).toHaveLength(64);
});
