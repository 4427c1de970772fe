import type { CatalogTool } from 'flowforge-mcp';
import { expect, test } from 'vitest';
import { intentOf } from '../../../plugins/search/intent.js';
import { mergeMeaning } from '../../../plugins/search/merge.js';
import { finalOrder } from '../../../plugins/search/order.js';
import { withUsualWords } from '../../../plugins/search/rewrite.js';
import { ToolIndex } from '../../../plugins/search/tool-index.js';
import { traitsOf } from '../../../plugins/search/traits.js';

const READ = { readOnlyHint: true };
const WRITE = { readOnlyHint: false };
const DESTRUCTIVE = { readOnlyHint: false, destructiveHint: true };

function tool(name: string, description: string, annotations?: object, properties: object = {}): CatalogTool {
  const listing = { name, description, annotations, inputSchema: { type: 'object', properties } };
  return { listing, plugin: name.split('_')[0] ?? '', tags: [] };
}

const namesOf = (matches: readonly { tool: CatalogTool }[]) => matches.map(({ tool }) => tool.listing.name);

async function search(tools: readonly CatalogTool[], query: string) {
  return namesOf(await new ToolIndex().search(tools, { query, limit: 50, isAllowed: () => true }));
}

/** As if the scores had put the tools in this order. */
function ordered(tools: readonly CatalogTool[], queries: string[], limit = 5) {
  const matches = tools.map((tool, at) => ({ tool, score: 1 / (at + 1) }));
  return namesOf(finalOrder(matches, queries, limit));
}

const text = { type: 'string' };
const flag = { type: 'boolean' };
const CATALOG = [
  tool('hub_user_get', 'Get a user', READ),
  tool('hub_user_get_current', 'Get the authenticated user', READ),
  tool('hub_user_list_repos', 'List the repos of the given user', READ),
  tool('hub_user_current_list_repos', 'List the repos that the authenticated user owns', READ),
  tool('hub_repo_delete', 'Delete a repository', DESTRUCTIVE),
  tool('hub_repo_edit', 'Edit the properties of a repository', DESTRUCTIVE, { archived: flag }),
  tool('hub_org_get', 'Get an org', READ),
  tool('hub_org_delete', 'Delete an org', DESTRUCTIVE),
  tool('hub_org_delete_member', 'Remove a member of an org', DESTRUCTIVE),
  tool('hub_environment_list', 'List environments', READ),
  tool('hub_issue_list', 'List issues', READ, { state: { enum: ['open', 'closed'] } }),
  tool('hub_issue_create', 'Create an issue', WRITE, { closed: flag }),
  tool('hub_issue_edit_comment', 'Edit a comment', DESTRUCTIVE),
  tool('hub_issue_edit_deadline', 'Edit an issue deadline', DESTRUCTIVE),
  tool('hub_issue_edit', 'Edit an issue. Only the fields that are given change.', DESTRUCTIVE, {
    body: { type: 'object', properties: { state: text } },
  }),
  tool('hub_issue_delete', 'Delete an issue', DESTRUCTIVE),
  tool('hub_pr_merge', 'Merge a PR', WRITE),
  tool('shop_order_list', 'List orders', READ, { stage: { enum: ['paid', 'refunded'] } }),
  tool('shop_order_create', 'Create an order', WRITE),
  tool('shop_order_update', 'Update an order', DESTRUCTIVE, { stage: { enum: ['paid', 'refunded'] } }),
  tool('memory_add_observations', 'Attach observations to entities', WRITE),
  tool('memory_delete_observations', 'Delete observations', DESTRUCTIVE),
  tool('memory_search_nodes', 'Search the graph', READ),
];

test.each([
  ['who am I', 'hub_user_get_current'],
  ['my profile', 'hub_user_get_current'],
  ['my repositories', 'hub_user_current_list_repos'],
  ['show me a user', 'hub_user_get'],
  ['remember a fact', 'memory_add_observations'],
  ['forget a fact', 'memory_delete_observations'],
  ['close an issue', 'hub_issue_edit'],
  ['open an issue', 'hub_issue_create'],
  ['open issues', 'hub_issue_list'],
  ['how many tickets are there', 'hub_issue_list'],
  ['get rid of a bug', 'hub_issue_delete'],
  ['refund an order', 'shop_order_update'],
  ['refunded orders', 'shop_order_list'],
  ['archive a repo', 'hub_repo_edit'],
  ['organizations', 'hub_org_get'],
  ['remove a person from the org', 'hub_org_delete_member'],
  ['envs', 'hub_environment_list'],
  ['pull request', 'hub_pr_merge'],
])('%j finds %s first', async (query, name) => {
  expect((await search(CATALOG, query))[0]).toBe(name);
});

test('a deprecated tool scores below one that matches as well', async () => {
  const tools = [
    tool('a_read', 'Read a file. Deprecated.', READ),
    tool('b_read', 'Read a file. Supported.', READ),
  ];
  expect(await search(tools, 'read a file')).toEqual(['b_read', 'a_read']);
});

test('a verb that names a thing asks to make one, and not to edit one', async () => {
  const tools = [
    tool('hub_issue_create_comment', 'Add a comment to the thread of an issue', WRITE),
    tool('hub_issue_edit_comment', 'Edit a comment', DESTRUCTIVE),
  ];
  expect((await search(tools, 'comment on an issue'))[0]).toBe('hub_issue_create_comment');
  expect((await search(tools, 'edit an issue comment'))[0]).toBe('hub_issue_edit_comment');
});

test('of tools that match alike, by words or by meaning, the one with more options leads', async () => {
  const fields = { p: text, q: text, r: text };
  const strict = tool('a_notes', 'Notes.', READ, fields);
  Object.assign(strict.listing.inputSchema as object, { required: Object.keys(fields) });
  const tools = [strict, tool('b_notes', 'Notes.', READ, { p: { properties: { q: text, r: text } } })];
  expect(await search(tools, 'notes')).toEqual(['b_notes', 'a_notes']);
  const byTool = new Map(tools.map((each) => [each, 0.5]));
  expect(namesOf(mergeMeaning('jottings', [], { byTool, toNonsense: 0 }))).toEqual(['b_notes', 'a_notes']);
});

test.each([
  ['land this PR', 'merge pull request: land this PR'],
  ['Get rid of tickets', 'delete issue: Get rid of tickets'],
  ['umbrella', 'umbrella'],
  ['请删除文件', '请删除文件'],
  ['land crabs walk sideways across wet sandy beaches', 'land crabs walk sideways across wet sandy beaches'],
])('a model gets %j as %j', (query, text) => {
  expect(withUsualWords(query)).toBe(text);
});

test("the answer's fields, which `select` names, are not searched", async () => {
  const described = { type: 'array', description: 'It has: login, email' };
  const tools = [
    tool('a_one', 'One.', READ, { select: described }),
    tool('a_two', 'Two.', READ, { by: described }),
  ];
  expect(await search(tools, 'email')).toEqual(['a_two']);
});

test.each([
  ['which branches were deleted', 'read'],
  ['is it safe to delete this branch', 'read'],
  ['can you show the log', 'read'],
  ['give me the log', 'read'],
  ['deleted branches', 'topic'],
  ['price drop', 'topic'],
  ["list the branches, but don't delete any", 'read'],
  ['merge without deleting the branch', 'change'],
  ['add a delete button', 'change'],
  ['drop a comment', 'change'],
  ['kick off a build', 'change'],
  ['frobnicate the widget', 'change'],
  ['turn the alarm off', 'end'],
  ['unwatch the repo', 'end'],
  ['how do I delete a branch?', 'remove'],
  ['find old branches and remove them', 'remove'],
  ['I need a tool to drop tables', 'remove'],
  ['which tool deletes a branch', 'remove'],
  ['lists the branches', 'read'],
  ['branch deletion', 'remove'],
  ['take her access away', 'remove'],
  ['force delete the branch', 'remove'],
  ['deletion of a branch', 'remove'],
  ['clean-up old branches', 'remove'],
  ['delete-branch', 'remove'],
  ['undo deleting a repository', 'change'],
  ['prevent deletion of a branch', 'change'],
  ['protect a repo from deletion', 'change'],
  ['shield the repo from deletion', 'change'],
  ['restore deleted files', 'change'],
  ['re-run failed jobs', 'change'],
  ['deletion protection', 'read'],
  ['clean build status', 'read'],
  ['merge conflicts', 'read'],
  ['drop-down', 'topic'],
])('%j asks for: %s', (query, action) => {
  expect(intentOf(query).action).toBe(action);
});

test.each([
  ['read', tool('a_get_deletion_status', 'The state of a deletion.')],
  ['read', tool('a_trash', 'What is in the bin.', READ)],
  ['change', tool('a_create_note', 'A new note.')],
  ['change', tool('a_get_or_make', 'Either.', DESTRUCTIVE)],
  ['remove', tool('a_removeNote', 'Gone for good.')],
  ['remove', tool('a_note', 'Deletes a note.')],
  ['remove', tool('a_conceal', 'Conceal a member\n\nDELETE /members/{id}', DESTRUCTIVE)],
  ['unknown', tool('a_search', 'Search notes\n\nPOST /search', WRITE)],
  ['unknown', tool('a_weather', 'The forecast.')],
])('the effect is %s: case %#', (effect, subject) => {
  expect(traitsOf(subject).effect).toBe(effect);
});

test.each([
  [true, 'Get a team\n\nDeprecated.\n\nGET /teams'],
  [true, 'Read a file. DEPRECATED: use another.'],
  [true, '[Deprecated] Read a file.'],
  [true, 'Read a file (deprecated)'],
  [true, 'Read a file. This tool is deprecated.'],
  [false, 'List deprecated packages.'],
  [false, 'Check whether a package is deprecated'],
  [false, 'Deprecated packages of a project.'],
  [false, 'Read a file.\n- `encoding` (deprecated)'],
])('deprecated is %s for %j', (isDeprecated, description) => {
  expect(traitsOf(tool('a_b', description)).isDeprecated).toBe(isDeprecated);
});

const remove = tool('remove', 'Delete a branch', DESTRUCTIVE);
const write = tool('write', 'Protect a branch', WRITE);
const read = tool('read', 'List branches', READ);

test.each([
  [['branches'], ['read', 'remove', 'write']],
  [['deleted branches'], ['read', 'remove', 'write']],
  [['protected branches'], ['read', 'remove', 'write']],
  [['protect main'], ['write', 'remove', 'read']],
  [['stop the branch'], ['write', 'remove', 'read']],
  [['erase a branch'], ['remove', 'write', 'read']],
  [
    ['branches', 'erase a branch'],
    ['remove', 'write', 'read'],
  ],
  [
    ['branches', ' write '],
    ['write', 'remove', 'read'],
  ],
])('for %j, the first does no more than was asked', (queries, names) => {
  expect(ordered([remove, write, read], queries)).toEqual(names);
});

test('the first is chosen from past the limit, and a write comes before a removal that nobody asked for', () => {
  expect(ordered([remove, write, read], ['branches'], 1)).toEqual(['read']);
  expect(ordered([remove, write], ['branches'])).toEqual(['write', 'remove']);
  expect(ordered([remove], ['branches'])).toEqual(['remove']);
});

test.each([
  ['unstar it', 'Unstars a repository', 'own'],
  ['请删除文件', '删除一个文件', 'own'],
  ['mark it', 'Mark a thread as done', 'read'],
  ['branch', 'Branch removal', 'read'],
])('%j and a removal described as %j: %s leads', (query, description, first) => {
  const own = tool('own', `${description}\n\nDELETE /thing`, DESTRUCTIVE);
  expect(ordered([own, read], [query])[0]).toBe(first);
});

test('a deprecated tool is last of those shown, unless it is named', () => {
  const tools = [tool('old', 'Deprecated.', READ), read, write, remove];
  expect(ordered(tools, ['branches'], 3)).toEqual(['read', 'write', 'old']);
  expect(ordered(tools, ['old'], 3)).toEqual(['old', 'read', 'write']);
});
