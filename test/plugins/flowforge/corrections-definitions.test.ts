// The numbers are the rows of the contract's table of where the earlier server disagrees with the API.
// Row 34 is in options.test.ts.
import { expect, test } from 'vitest';
import { field, sharedHost, start } from './harness.js';

const reset = sharedHost();

const worker = {
  name: 'Ship',
  trigger_type: 'event',
  trigger_value: 'paid',
  endpoint_url: 'https://example.com',
};
const tool = { name: 'add', description: 'Adds.', parameters: {} };

test.each(['list_functions', 'list_tools'])('3: %s is cut to its limit', async (name) => {
  const { json } = reset();
  expect(await json(name, { limit: 1 })).toEqual((await json(name)).slice(0, 1));
});

test('4: list_tools filters by type before it cuts, and has built-ins first', async () => {
  const { json, says } = reset();
  expect(field(await json('list_tools', { type: 'webhook', limit: 1 }), 'name')).toEqual(['issue_refund']);
  expect(await says('list_tools')).toContain('built-ins first');
});

test.each(['list_notifications', 'mark_notifications_read'])('5: %s needs a user token', async (name) => {
  const withToken = reset();
  expect((await withToken.call(name)).isError).toBeFalsy();
  expect(withToken.standIn.requests[0]?.headers).not.toHaveProperty('x-flowforge-api-key');

  const without = await start({ userToken: undefined });
  expect(await without.error(name)).toMatch(/need a user token.*FLOWFORGE_USER_TOKEN/);
  expect(without.standIn.requests).toEqual([]);

  const expired = await start({ userToken: 'expired-token' });
  expect(await expired.error(name)).toContain('user token was refused');
});

test.each([
  ['get_function', {}],
  ['update_function', {}],
  ['delete_function', {}],
  ['set_function_skills', { skill_ids: [] }],
])('6: %s says that the UUID does not work', async (name, args) => {
  const { sample, error, says } = reset();
  expect(await error(name, { function_id: sample.worker, ...args })).toMatch(/404.*not the UUID/);
  expect(await says(name, 'function_id')).toContain('does not work');
});

test('10: create_function takes an id, which overwrites and revives', async () => {
  const { sample, json, says } = reset();
  await json('delete_function', { function_id: 'process-order' });
  for (const name of ['Revived', 'Overwritten']) {
    const made = await json('create_function', { ...worker, id: 'process-order', name });
    expect(made).toMatchObject({ id: sample.worker, name });
  }
  expect(await says('create_function')).toContain('is overwritten');
});

test('11: the expression is said to filter nothing, and the URL to gain /invoke', async () => {
  const { says } = reset();
  expect(await says('create_function', 'trigger_expression')).toContain('never evaluated');
  expect(await says('create_inline_function', 'trigger_expression')).toContain('never evaluated');
  expect(await says('create_function', 'endpoint_url')).toContain('appends /invoke');
});

test('12: update_function merges, and adds no defaults that would overwrite stored settings', async () => {
  const { json, says } = reset();
  const update = (args: object) => json('update_function', { function_id: 'support-agent', ...args });
  await update({ agent_config: { model: 'other' }, config: { retries: 1 } });
  expect(await update({ agent_config: { max_iterations: 5 }, config: { timeout: 9 } })).toMatchObject({
    agent_config: { model: 'other', max_iterations: 5 },
    config: { retries: 1, timeout: 9 },
  });
  expect(await says('update_function', 'config')).toMatch(/^Merged/);
  expect(await says('update_function', 'agent_config')).toMatch(/^Merged/);
  expect(await says('update_function', 'endpoint_url')).toContain('Stored but unused');
});

test('13: delete_tool is said to be soft, and functions to go on without the tool', async () => {
  const { says } = reset();
  expect(await says('delete_tool')).toMatch(/^Soft-delete.*keep running, without it/);
  expect(await says('delete_tool')).not.toMatch(/irreversible|cannot be undone/);
});

test.each([
  [{}, 'custom'],
  [{ type: 'webhook' }, 'webhook'],
  [{ type: 'webhook', tool_type: 'custom' }, 'custom'],
  [{ type: 'python', tool_type: 'builtin' }, 'builtin'],
])('14: create_tool with %j makes a %s tool', async (args, tool_type) => {
  const { json } = reset();
  expect(await json('create_tool', { ...tool, ...args })).toMatchObject({ tool_type });
});

test('14: an unknown alias is refused, as FlowForge would store it', async () => {
  const { standIn, error } = reset();
  expect(await error('create_tool', { ...tool, type: 'python' })).toContain('custom, webhook, builtin');
  expect(standIn.requests).toEqual([]);
});

test("15: the type is said to be a label, and a built-in's name is a conflict", async () => {
  const { error, says } = reset();
  expect(await says('create_tool', 'tool_type')).toMatch(/^Only a label/);
  expect(await error('create_tool', { ...tool, name: 'web_search' })).toMatch(/409.*another name/);
});

test.each(['2d', '1.5h', '1h30m', '-1', '', undefined])(
  '16: approval_timeout %j is refused',
  async (given) => {
    const { standIn, json, error } = reset();
    const args = { requires_approval: true, approval_timeout: given };
    expect(await error('create_tool', { ...tool, ...args })).toContain('approval_timeout');
    await json('create_tool', tool);
    expect(await error('update_tool', { tool_name: 'add', ...args })).toContain('approval_timeout');
    expect([standIn.sent('createTool').length, standIn.sent('updateTool').length]).toEqual([1, 0]);
  },
);

test.each(['48h', '30m', '45s', '90'])(
  '16: approval_timeout %s is kept for a later update',
  async (given) => {
    const { json } = reset();
    await json('create_tool', { ...tool, approval_timeout: given });
    const updated = await json('update_tool', { tool_name: 'add', requires_approval: true });
    expect(updated).toMatchObject({ requires_approval: true, approval_timeout: given });
  },
);

test.each([
  ['list_tasks', 200, {}],
  ['list_notifications', 200, {}],
  ['list_events', 100, {}],
  ['search_marketplace', 50, { query: 'a' }],
])('23: %s takes a whole limit of up to %i', async (name, most, args) => {
  const { standIn, json, error } = reset();
  await json(name, { ...args, limit: most });
  expect(await error(name, { ...args, limit: most + 1 })).toContain(String(most));
  expect(await error(name, { ...args, limit: 1.5 })).toContain('whole number');
  expect(standIn.requests).toHaveLength(1);
});

test('24: has_more is false on a full last page, and sub-tasks are found by their parent', async () => {
  const { standIn, sample, json, says } = reset();
  const child = await json('create_task', { title: 'Child' });
  expect(await json('list_tasks', { limit: 1 })).toMatchObject({ total: 2, has_more: true });
  expect(await json('list_tasks', { limit: 2 })).toMatchObject({ total: 2, has_more: false });

  Object.assign(standIn.workspace.tasks.at(-1) ?? {}, { parent_task_id: sample.task });
  expect(field((await json('list_tasks', { parent_task_id: sample.task })).items, 'id')).toEqual([child.id]);
  expect(await says('list_tasks')).toMatch(/top-level.*always 0/);
  expect(await says('get_task')).toContain('always 0');
});

test('25: skills are said to be sorted by use, and searched by name', async () => {
  const { says } = reset();
  expect(await says('list_skills')).toContain('usage_count descending, then by name');
  expect(await says('list_skills', 'search')).toContain('Only names');
});

test('26: agents promise no skills, and an inactive one can be assigned', async () => {
  const { sample, json, says } = reset();
  await json('update_agent', { agent_id: sample.agent, is_active: false });
  await json('create_task', { title: 'Still yours', assignee_agent_id: sample.agent });
  expect(await says('get_agent')).toContain('skills are not included');
  expect(await says('list_agents')).toContain('skills are not included');
  expect(await says('update_agent', 'is_active')).toContain('can still be assigned');
});

test('27: a comment takes both targets and no author, and notifies nobody', async () => {
  const { sample, json, says } = reset();
  const targets = { task_id: sample.task, run_id: sample.failedRun };
  const comment = await json('add_comment', { ...targets, content: '@ops see this' });
  expect(comment).toMatchObject({ ...targets, author_type: 'system' });
  expect((await json('list_comments', targets)).items).toContainEqual(comment);
  expect(await says('add_comment')).toContain('Nobody is notified');
});

test('28: a taken credential name points to update_credential, which rotates it', async () => {
  const { standIn, json, error } = reset();
  const args = { name: 'shop_key', value: 'the-next-secret' };
  expect(await error('create_credential', args)).toMatch(/409.*flowforge_update_credential/);
  await json('update_credential', args);
  expect(standIn.sent('updateCredential')[0]?.body).toEqual({ value: args.value });
});
