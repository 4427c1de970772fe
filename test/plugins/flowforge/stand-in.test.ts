import { expect, onTestFinished, test } from 'vitest';
import { startStandIn } from '../../support/flowforge/index.js';
import { standInForTest } from './harness.js';

// The other tests rely on it to notice these.
test('the stand-in reports what breaks openapi.json', async () => {
  const standIn = await startStandIn({ tickMs: false });
  onTestFinished(() => standIn.close());
  const get = async (path: string) =>
    (await fetch(`${standIn.url}/api/v1${path}`, { headers: { 'X-FlowForge-API-Key': standIn.apiKey } }))
      .status;

  Object.assign(standIn.workspace.agents[0] ?? {}, { is_active: 'yes' });
  const paths = ['/runs?page_size=101', '/runs/7', '/runs?limit=1', '/nothing', '/agents'];
  const statuses = [];
  for (const path of paths) statuses.push(await get(path));

  expect(statuses).toEqual([422, 400, 200, 404, 200]);
  expect(standIn.violations).toEqual([
    'listRuns: limit is ignored',
    'GET /api/v1/nothing: no such route',
    'listAgents: /agents/0/is_active must be boolean',
  ]);
});

test("the stand-in stores '' over a task's title, and takes it for no assignee, as FlowForge does", async () => {
  const standIn = await standInForTest();
  const answer = await fetch(`${standIn.url}/api/v1/tasks/${standIn.sample.task}`, {
    method: 'PATCH',
    headers: { 'X-FlowForge-API-Key': standIn.apiKey, 'Content-Type': 'application/json' },
    body: JSON.stringify({ title: '', assignee_agent_id: '' }),
  });
  expect(await answer.json()).toMatchObject({ title: '', assignee_agent_id: null, assignee_type: null });
});
