// The numbers are the rows of the contract's table of where the earlier server disagrees with the API.
// Row 33 is the host's HTTP transport, and is tested with it.
import { expect, test } from 'vitest';
import { errorBody } from '../../support/flowforge/index.js';
import { goodCalls } from './calls.js';
import { field, NOBODY, sharedHost, start } from './harness.js';

const reset = sharedHost();

test("1: an error gives FlowForge's message and field errors", async () => {
  const { error } = reset();
  expect(await error('get_run', { run_id: NOBODY })).toBe('Error: Run not found (HTTP 404).');
  expect(await error('send_event', { name: '' })).toMatch(
    /^Error: Validation error; body\.name: must NOT have/,
  );
});

test.each(['list_events', 'list_runs', 'list_approvals'])('2: %s obeys limit', async (tool) => {
  const { standIn, json } = reset();
  await json('send_event', { name: 'ticket/opened', data: { prompt: 'Again.' } });
  standIn.advance(2);
  expect((await json(tool)).length).toBeGreaterThan(1);
  expect(await json(tool, { limit: 1 })).toHaveLength(1);
});

test('7: list_runs resolves a UUID, and refuses a typo instead of listing every run', async () => {
  const { sample, json, error } = reset();
  for (const function_id of ['support-agent', sample.inline]) {
    expect(field(await json('list_runs', { function_id }), 'id')).toEqual([sample.waitingRun]);
  }
  for (const function_id of ['suport-agent', NOBODY]) {
    expect(await error('list_runs', { function_id })).toContain('flowforge_list_functions');
  }
});

test("7: list_runs still finds a deleted function's runs", async () => {
  const { sample, json } = reset();
  await json('delete_function', { function_id: 'support-agent' });
  expect(field(await json('list_runs', { function_id: 'support-agent' }), 'id')).toEqual([sample.waitingRun]);
});

test('8: a repeated event id and several matching functions are explained', async () => {
  const { json, error, says } = reset();
  expect(await error('send_event', { name: 'order/created', id: 'order-1042' })).toMatch(/409.*already sent/);
  await json('create_function', {
    name: 'Second',
    trigger_type: 'event',
    trigger_value: 'order/created',
    endpoint_url: 'https://example.com',
  });
  expect(await error('send_event', { name: 'order/created' })).toMatch(/500.*Several active functions/);
  expect(await says('send_event')).toContain('At most one run');
});

test('8: an event id that is too long to store is not blamed on the functions', async () => {
  const { standIn, error } = reset();
  expect(await error('send_event', { name: 'order/created', id: 'x'.repeat(256) })).toContain('255');
  expect(standIn.requests).toEqual([]);
});

test("an event's data is sent as it was given", async () => {
  const { json } = reset();
  const data = { none: null, count: '3', json: '{"a":1}', nested: [{ none: null }] };
  expect((await json('send_event', { name: 'nothing/listens', data })).data).toEqual(data);
});

test('9: get_event takes event_id, not the row UUID', async () => {
  const { json, error, says } = reset();
  const event = await json('send_event', { name: 'nothing/listens' });
  expect(await json('get_event', { event_id: event.event_id })).toMatchObject({ id: event.id });
  expect(await error('get_event', { event_id: event.id })).toContain('event_id field, not its id');
  expect(await says('get_event', 'event_id')).toContain('not its `id`');
});

test('17: approvals can be listed by timeout, and the run is said to stay running', async () => {
  const { standIn, sample, json, error, says } = reset();
  for (const approval of standIn.workspace.approvals) approval.timeout_at = new Date(0).toISOString();
  expect(await error('approve_tool_call', { approval_id: sample.approval })).toMatch(/timed out.*400/);
  expect(field(await json('list_approvals', { status: 'timeout' }), 'id')).toEqual([sample.approval]);
  expect(await says('list_approvals')).toContain("stays 'running'");
});

test('18: modified_arguments is merged over the proposed ones', async () => {
  const { standIn, sample, json, says } = reset();
  await json('approve_tool_call', { approval_id: sample.approval, modified_arguments: { amount: 50 } });
  standIn.advance();
  const [step] = await json('get_run_steps', { run_id: sample.waitingRun });
  expect(step.tool_input).toEqual({ order: 1040, amount: 50 });
  expect(await says('approve_tool_call', 'modified_arguments')).toMatch(/^Merged/);
});

test('19: after a rejection the agent continues, and the decision is final', async () => {
  const { standIn, sample, json, error, says } = reset();
  await json('reject_tool_call', { approval_id: sample.approval, reason: 'Send a new one.' });
  standIn.advance(2);
  expect(await json('get_run', { run_id: sample.waitingRun })).toMatchObject({ status: 'completed' });
  expect(await error('approve_tool_call', { approval_id: sample.approval })).toMatch(/500.*already decided/);
  expect(await says('reject_tool_call')).toContain('told the reason and continues');
});

test('20: a paused run can be cancelled, and a finished one cannot', async () => {
  const { standIn, sample, json, error, says } = reset();
  Object.assign(standIn.workspace.runs.at(-1) ?? {}, { status: 'paused' });
  await json('cancel_run', { run_id: sample.waitingRun });
  expect(await error('cancel_run', { run_id: sample.completedRun })).toContain('400');
  expect(await says('cancel_run')).toMatch(/paused.*finished one fails/);
});

test('21: retry takes unfinished runs and explains a 500 or a 400; replay takes any', async () => {
  const { standIn, sample, json, error, says } = reset();
  const completed = { run_id: sample.completedRun };
  await json('retry_run', { run_id: sample.waitingRun });
  expect(await error('retry_run', completed)).toMatch(/500.*Only a failed, running or pending run/);
  standIn.fail('retryRun', { status: 400, body: errorBody('No') });
  expect(await error('retry_run', completed)).toMatch(/400.*Only a failed, running or pending run/);
  expect((await json('replay_run', { run_id: sample.waitingRun })).id).not.toBe(sample.waitingRun);
  expect(await says('retry_run')).toContain('inline function starts over');
  expect(await says('replay_run')).toContain('any status');
});

test('22: no step tool promises approval state', async () => {
  const { says } = reset();
  expect(await says('get_run_steps')).not.toMatch(/approv/i);
  expect(await says('get_run_tool_calls')).toMatch(/output\.tool_calls.*only in flowforge_list_approvals/);
});

test('29: get_stats promises only what it has, for the default workspace', async () => {
  const { json, says } = reset();
  expect(Object.keys(await json('get_stats'))).toEqual(['runs', 'functions', 'events', 'queue']);
  expect(await says('get_stats')).toContain('default workspace');
  expect(await says('get_stats')).not.toMatch(/worker|throughput/);
});

test('30: a failed health check is an error with its cause', async () => {
  const { standIn, error, says } = await start();
  standIn.fail('getHealth', { status: 200, body: { status: 'starting' } }, 1);
  expect(await error('health_check')).toContain('"starting"');
  await standIn.close();
  expect(await error('health_check')).toContain(`${standIn.url} is down or unreachable (ECONNREFUSED)`);
  expect(await says('health_check')).toContain('nothing about the API key, the database or Redis');
});

test('31: each write is sent once, whatever goes wrong, and times out', async () => {
  const writes = [
    'send_event',
    'replay_run',
    'cancel_run',
    'approve_tool_call',
    'reject_tool_call',
    'delete_function',
    'delete_tool',
    'create_task',
  ] as const;
  const { standIn, sample, error } = await start({ timeoutMs: 1000 });
  const refusals = [429, 500, 503].map((status) => ({ status, body: errorBody('Busy') }));
  for (const fault of [...refusals, 'drop', 'hang'] as const) {
    standIn.fail('*', fault, writes.length);
    await Promise.all(writes.map((tool) => error(tool, goodCalls(sample)[tool][0])));
    const sent = standIn.requests.splice(0).map(({ operation }) => operation);
    expect([sent.length, new Set(sent).size], JSON.stringify(fault)).toEqual([writes.length, writes.length]);
  }
});

test.each(['a b', 'a?b=c', 'a#b', '50%', '%2e%2e', 'a\\b', 'größe', '$&'])(
  '32: the ID %s is encoded',
  async (id) => {
    const { json } = reset();
    await json('send_event', { name: 'odd', id });
    expect(await json('get_event', { event_id: id })).toMatchObject({ event_id: id });
  },
);
