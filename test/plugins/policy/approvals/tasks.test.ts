import { expect, test } from 'vitest';
import { TaskClient, YES } from '../../../tasks/client.js';
import { DEV, httpHost, idOf, skip } from './support.js';

async function taskHost() {
  const host = await httpHost();
  const client = new TaskClient(host.url, DEV);
  const hold = async (tool: string, repo = tool) => {
    const task = await client.start(tool, { repo });
    const { statusMessage } = await client.until(task, {
      statusMessage: expect.stringContaining('needs approval'),
    });
    return { task, id: /request (\w+)/.exec(statusMessage)?.[1] ?? '' };
  };
  return { ...host, client, hold };
}

test('a task waits, and ends with its approval, its rejection, its expiry or a cancel', async () => {
  const { client, hold, decide, runs, lines, pending, reload } = await taskHost();
  await reload({ approvals: { pendingMs: 20_000 } });
  const expired = await hold('drop_deferred', 'expired');
  await reload({});
  const [job, deferred, asking, rejected, cancelled] = await Promise.all([
    hold('drop_job'),
    hold('drop_deferred'),
    hold('drop_asking'),
    hold('drop_job', 'rejected'),
    hold('drop_job', 'cancelled'),
  ]);
  expect(runs).toEqual([]);
  await client.ask('cancel', cancelled.task);
  for (const { id } of [job, deferred, asking, cancelled]) await decide(id);
  await decide(rejected.id, 'reject');
  skip(20_001);

  for (const key of ['one', 'two']) {
    await client.until(asking.task, { inputRequests: { [key]: {} } });
    await client.ask('update', asking.task, { [key]: YES });
  }
  for (const { task } of [job, deferred, asking]) expect(await client.textOf(task)).toMatch(/^dropped/);
  expect(await client.textOf(rejected.task)).toContain('rejected');
  expect(await client.textOf(expired.task)).toContain('has expired');
  await client.until(cancelled.task, { status: 'cancelled' });
  expect(runs).toHaveLength(3);
  expect(await pending()).toEqual([]);
  expect(lines.findLast(({ task }) => task === job.task)).toMatchObject({ outcome: 'ok', approver: 'lead' });
});

test('a call that becomes a task after using its approval keeps it', async () => {
  const { client, call, decide } = await taskHost();
  await decide(idOf(await call('drop_deferred')));
  expect(await client.textOf(await client.start('drop_deferred'))).toBe('dropped 1');
});
