import { expect, test } from 'vitest';
import { goodCalls, toolNames } from './calls.js';
import { sharedHost } from './harness.js';

const reset = sharedHost();

/** The sample data, with at least two rows in every list. */
async function startFull() {
  const started = reset();
  const { standIn, sample, json } = started;
  const calls = goodCalls(sample);
  for (const tool of ['create_agent', 'create_task', 'import_skill', 'create_credential'] as const) {
    await json(tool, calls[tool][0]);
  }
  await json('add_comment', { task_id: sample.task, content: 'Second.' });
  await json('send_event', { name: 'ticket/opened', data: { prompt: 'Again.' } });
  standIn.advance(2);
  const { notifications } = standIn.workspace;
  notifications.push(...notifications.map((first) => ({ ...first, id: crypto.randomUUID() })));
  return started;
}

test.each(toolNames.filter((name) => name.startsWith('list_')))(
  'following the second block of %s gives every item once, and no empty page',
  async (tool) => {
    const { sample, call } = await startFull();
    const target = tool === 'list_comments' ? { task_id: sample.task } : {};
    const all = ((await call(tool, target)).structuredContent as { items: unknown[] }).items;
    expect(all.length).toBeGreaterThan(1);

    let next = {};
    for (const item of all) {
      const { content, structuredContent } = await call(tool, { ...target, limit: 1, ...next });
      const has_more = item !== all.at(-1);
      expect(structuredContent).toMatchObject({ items: [item], has_more });
      expect(content).toHaveLength(has_more ? 2 : 1);
      const [, name = '', value] = /more remain.* (\w+)=(\d+)/.exec(JSON.stringify(content[1])) ?? [];
      next = { [name]: Number(value) };
    }
  },
);

test("approvals by status do not trust FlowForge's total, which ignores the status", async () => {
  const { sample, call, json } = await startFull();
  const pending = async () =>
    (await call('list_approvals', { status: 'pending', limit: 1 })).structuredContent;
  expect(await pending()).toEqual({ items: [expect.anything()], has_more: true });
  await json('approve_tool_call', { approval_id: sample.approval });
  expect(await pending()).toEqual({ items: [expect.anything()], has_more: false });
});

test('a page past the end is empty', async () => {
  const { call } = reset();
  expect((await call('list_runs', { page: 9 })).structuredContent).toEqual({
    items: [],
    total: 3,
    has_more: false,
  });
  expect((await call('list_agents', { offset: 9 })).structuredContent).toEqual({
    items: [],
    total: 1,
    has_more: false,
  });
});

test('new fields, new enum values, nulls and missing fields pass through', async () => {
  const { standIn, sample, host, call } = reset();
  // The client checks structured content against the output schemas that it has listed.
  await host.client.listTools();
  for (const run of [{ id: 'r', status: 'hibernating', region: { name: 'eu' } }, { status: null }]) {
    standIn.fail('getRun', { status: 200, body: run }, 1);
    standIn.fail('listRuns', { status: 200, body: { runs: [run], total: null } }, 1);
    expect((await call('get_run', { run_id: sample.failedRun })).structuredContent).toEqual(run);
    expect((await call('list_runs')).structuredContent).toEqual({ items: [run], has_more: false });
  }
});

test.each([
  ['list_events', 'name'],
  ['list_approvals', 'run_id'],
  ['list_tasks', 'assignee_agent_id'],
  ['list_skills', 'category'],
])('%s takes an empty %s as no filter', async (tool, filter) => {
  const { json } = reset();
  expect(await json(tool, { [filter]: '' })).toEqual(await json(tool));
});

test("a comment's empty target is left out", async () => {
  const { sample, json } = reset();
  const target = { task_id: '', run_id: sample.failedRun };
  const comment = await json('add_comment', { ...target, content: 'Seen.' });
  expect((await json('list_comments', target)).items).toContainEqual(comment);
});
