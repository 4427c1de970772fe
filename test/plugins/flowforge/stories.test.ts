import { expect, test } from 'vitest';
import { field, start } from './harness.js';

test('an agent is built, started, approved and read back', async () => {
  const { json } = await start({}, { tickMs: 20 });
  await json('create_tool', {
    name: 'send_mail',
    description: 'Sends a mail.',
    parameters: { type: 'object', properties: { to: { type: 'string' } } },
    webhook_url: 'https://mail.example.com/send',
    requires_approval: true,
    approval_timeout: '1h',
  });
  await json('create_inline_function', {
    name: 'Welcome',
    trigger_type: 'event',
    trigger_value: 'user/joined',
    system_prompt: 'Welcome the new user.',
    tools: ['send_mail'],
  });
  const { run_id } = await json('send_event', { name: 'user/joined', data: { prompt: 'Say hello.' } });

  const waiting = await json('wait_for_run', { run_id });
  expect(waiting).toMatchObject({ outcome: 'needs_approval', approvals: [{ tool_name: 'send_mail' }] });
  await json('approve_tool_call', { approval_id: waiting.approvals[0].id });

  expect(await json('wait_for_run', { run_id })).toMatchObject({
    outcome: 'ended',
    run: { status: 'completed' },
  });
  expect(await json('get_run_steps', { run_id })).toMatchObject([
    { tool_name: 'send_mail', status: 'completed', tool_output: { ok: true } },
  ]);
});

test('a failed run is found and retried', async () => {
  const { json } = await start({}, { tickMs: 20 });
  const [{ id: run_id }] = await json('list_runs', { status: 'failed' });
  expect((await json('get_run', { run_id })).error.message).toBe('The payment service timed out');

  await json('retry_run', { run_id });
  const { run } = await json('wait_for_run', { run_id });
  expect(run).toMatchObject({ id: run_id, status: 'completed', error: null });
  expect(await json('list_runs', { status: 'failed' })).toEqual([]);
});

test('a task is created, discussed and deleted', async () => {
  const { sample, json, call, error } = await start();
  const { id: task_id } = await json('create_task', { title: 'Restock', assignee_agent_id: sample.agent });
  await json('update_task', { task_id, status: 'in_progress' });
  await json('add_comment', { task_id, content: 'Ordered.', author_agent_id: sample.agent });
  expect(field((await json('get_task_board')).columns.in_progress, 'id')).toEqual([task_id]);
  expect((await json('list_comments', { task_id })).items).toMatchObject([
    { content: 'Ordered.', author: { name: 'Support triage' } },
  ]);

  expect((await call('delete_task', { task_id })).isError).toBeFalsy();
  expect(await error('get_task', { task_id })).toContain('not found');
});
