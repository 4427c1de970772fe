import flowforge from 'flowforge-mcp/flowforge';
import { createTestHost } from 'flowforge-mcp/testing';
import { afterAll, expect, test } from 'vitest';
import { modelIssues } from '../support/flowforge/contract.js';

type Row = Record<string, unknown>;

// FlowForge lets even a read-only key write, so the caller's scope is what keeps these tests harmless.
const host = await createTestHost({ plugins: [{ use: flowforge }], caller: { scopes: ['flowforge:read'] } });
afterAll(() => host.close());

/** Calls a tool, and checks each record that it gives against a schema of `openapi.json`. */
async function read(tool: string, model: string, args: Row = {}): Promise<Row[]> {
  const { isError, text, structuredContent } = await host.call(`flowforge_${tool}`, args);
  expect(isError, text).toBeFalsy();
  const rows = (structuredContent as { items?: Row[] }).items ?? [structuredContent as Row];
  expect(rows.flatMap((row) => modelIssues(model, row))).toEqual([]);
  return rows;
}

test('the server is healthy', async () => {
  expect((await host.call('flowforge_health_check')).text).toMatch(/ healthy$/);
});

test.for([
  ['get_stats', 'Stats'],
  ['get_usage', 'UsageSummary'],
  ['get_task_board', 'TaskBoard'],
  ['list_approvals', 'Approval'],
  ['list_skills', 'Skill'],
  ['list_credentials', 'Credential'],
] as const)('%s gives %s', async ([tool, model]) => {
  await read(tool, model);
});

test.for([
  ['event', 'Event', 'event_id', 'event_id'],
  ['function', 'Function', 'function_id', 'function_id'],
  ['run', 'Run', 'run_id', 'id'],
  ['tool', 'Tool', 'tool_name', 'name'],
  ['agent', 'Agent', 'agent_id', 'id'],
  ['task', 'Task', 'task_id', 'id'],
] as const)('a listed %s can be read alone', async ([noun, model, param, key], { skip }) => {
  const [first, ...rest] = await read(`list_${noun}s`, model, { limit: 1 });
  if (!first) return skip(`The workspace has no ${noun}.`);
  expect(rest).toEqual([]);
  expect(await read(`get_${noun}`, model, { [param]: first[key] })).toMatchObject([{ id: first.id }]);
});

test("a run's steps, tool calls and comments can be read", async ({ skip }) => {
  const [run] = await read('list_runs', 'Run', { limit: 1 });
  if (!run) return skip('The workspace has no run.');
  await read('get_run_steps', 'Step', { run_id: run.id });
  await read('get_run_tool_calls', 'ToolCall', { run_id: run.id });
  await read('list_comments', 'Comment', { run_id: run.id });
});

test.runIf(process.env.FLOWFORGE_USER_TOKEN)('notifications can be read', async () => {
  await read('list_notifications', 'Notification');
});
