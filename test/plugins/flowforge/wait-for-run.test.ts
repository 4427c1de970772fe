import flowforge from 'flowforge-mcp/flowforge';
import { expect, test } from 'vitest';
import { startHttp } from '../../support/clients.js';
import { TaskClient } from '../../tasks/client.js';
import { sharedHost } from './harness.js';

const reset = sharedHost();

test('returns at once for a run that has ended, however it did', async () => {
  const { standIn, sample, json } = reset();
  await json('cancel_run', { run_id: sample.waitingRun });
  for (const run_id of [sample.completedRun, sample.failedRun, sample.waitingRun]) {
    expect(await json('wait_for_run', { run_id })).toMatchObject({ outcome: 'ended', run: { id: run_id } });
  }
  expect(standIn.sent('getRun')).toHaveLength(3);
});

test("reports progress until the run ends, and ignores another run's approval", async () => {
  const { standIn, host, json } = reset();
  const { run_id } = await json('send_event', { name: 'order/created' });
  const messages: unknown[] = [];
  const { structuredContent } = await host.call(
    'flowforge_wait_for_run',
    { run_id },
    {
      onProgress: ({ message }) => {
        messages.push(message);
        standIn.advance();
      },
    },
  );
  expect(structuredContent).toMatchObject({ outcome: 'ended', run: { status: 'completed' } });
  expect(new Set(messages)).toEqual(new Set(['The run is pending.', 'The run is running.']));
});

test.each([0, 0.3])('gives up after %d s without an error', async (timeout_seconds) => {
  const { json } = reset();
  const { run_id } = await json('send_event', { name: 'order/created' });
  expect(await json('wait_for_run', { run_id, timeout_seconds })).toMatchObject({
    outcome: 'timed_out',
    run: { status: 'pending' },
  });
});

test('is a task for a client that takes one', async () => {
  const { standIn, json } = reset();
  const options = { apiUrl: standIn.url, apiKey: standIn.apiKey };
  const client = new TaskClient((await startHttp({ plugins: [{ use: flowforge, options }] })).url);
  const { run_id } = await json('send_event', { name: 'order/created' });
  const id = await client.start('flowforge_wait_for_run', { run_id });
  await client.until(id, { statusMessage: expect.stringContaining('The run is pending.') });
  await json('cancel_run', { run_id });
  await client.until(id, {
    result: { structuredContent: { outcome: 'ended', run: { status: 'cancelled' } } },
  });
});
