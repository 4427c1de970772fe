import { expect, test } from 'vitest';
import { goodCalls, type ToolName, toolNames } from './calls.js';
import { sharedHost, start } from './harness.js';

const reset = sharedHost();

test("'' for each optional text of each tool sends what leaving it out does", async () => {
  const [plain, padded] = [await start(), await start()];
  const { tools } = await plain.host.client.listTools();
  // The two stand-ins have UUIDs of their own, and a new function's ID is random.
  const sentBy = async ({ standIn, sample, call }: typeof plain, name: ToolName, padding: object) => {
    const earlier = standIn.requests.length;
    const { isError } = await call(name, { ...padding, ...goodCalls(sample)[name][0] });
    const requests = standIn.requests.slice(earlier).map(({ url, body }) => ({ url, body }));
    return JSON.stringify({ isError, requests }).replace(/[\da-f-]{36}|fn-\w{8}/g, 'ID');
  };

  let paddedFields = 0;
  for (const name of toolNames.filter((name) => name !== 'mark_notifications_read')) {
    const { properties = {} } = tools.find((tool) => tool.name === `flowforge_${name}`)?.inputSchema ?? {};
    const texts = Object.keys(properties).filter((key) => Object(properties[key]).type === 'string');
    paddedFields += texts.length;
    const padding = Object.fromEntries(texts.map((key) => [key, '']));
    expect(await sentBy(padded, name, padding), name).toBe(await sentBy(plain, name, {}));
  }
  expect(paddedFields).toBeGreaterThan(100);
});

test("an update keeps the fields that came as ''", async () => {
  const { sample, json } = reset();
  const unused = { title: '', priority: '', assignee_agent_id: '', assignee_user_id: '' };
  expect(await json('update_task', { task_id: sample.task, status: 'done', ...unused })).toMatchObject({
    status: 'done',
    title: 'Find out why order 1042 failed',
    assignee_agent_id: sample.agent,
  });

  const function_id = 'support-agent';
  await json('update_function', { function_id, agent_config: { model: 'small' } });
  const updated = await json('update_function', {
    function_id,
    agent_config: { model: '', max_iterations: 2 },
  });
  expect(updated.agent_config).toMatchObject({ model: 'small', max_iterations: 2 });
});

test.each([
  ['create_function', 'id'],
  ['create_inline_function', 'id'],
  ['create_tool', 'name'],
  ['create_credential', 'name'],
] as const)('%s refuses a %s that no route could reach again', async (tool, param) => {
  const { standIn, sample, error, json } = reset();
  const [args] = goodCalls(sample)[tool];
  for (const id of ['team/key', '.', '..']) {
    expect(await error(tool, { ...args, [param]: id })).toMatch(new RegExp(`${param}.*without '/'`));
  }
  expect(standIn.requests).toEqual([]);
  await json(tool, { ...args, [param]: 'team key?#%.v2' });
});

test("an event whose key has '/' can be read back", async () => {
  const { json, error } = reset();
  const { id } = await json('send_event', { name: 'order/paid', id: 'orders/1042' });
  expect(await json('get_event', { event_id: 'orders/1042' })).toMatchObject({ id });
  expect(await error('get_event', { event_id: 'orders/7' })).toContain('flowforge_list_events');
});
