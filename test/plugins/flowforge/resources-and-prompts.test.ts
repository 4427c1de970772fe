import { expect, test } from 'vitest';
import { NOBODY, sharedHost } from './harness.js';

const reset = sharedHost();

const DEBUG = 'flowforge_debug_failed_run';
const REVIEW = 'flowforge_review_pending_approvals';

test('each resource is the JSON of its record', async () => {
  const { sample, host } = reset();
  const expected = {
    [`flowforge://runs/${sample.failedRun}`]: { status: 'failed', steps: [{}, { status: 'failed' }] },
    'flowforge://functions/process-order': { id: sample.worker },
    'flowforge://tasks/board': { columns: { todo: [{ id: sample.task }] } },
    [`flowforge://skills/${sample.skill}`]: { instructions: 'Refund within 30 days.' },
  };
  for (const [uri, record] of Object.entries(expected)) {
    const [content] = (await host.client.readResource({ uri })).contents;
    expect(content).toMatchObject({ uri, mimeType: 'application/json' });
    expect(JSON.parse((content as { text: string }).text)).toMatchObject(record);
  }
});

test.each([`runs/${NOBODY}`, 'runs/not-a-uuid', 'functions/nothing', 'functions/a%2Fb', `skills/${NOBODY}`])(
  'flowforge://%s is not found',
  async (path) => {
    const { host } = reset();
    await expect(host.client.readResource({ uri: `flowforge://${path}` })).rejects.toMatchObject({
      code: -32602,
    });
  },
);

test("a proxy's 404 is not taken for a missing record", async () => {
  const { standIn, host } = reset();
  standIn.fail('*', { status: 404, body: '<html></html>' });
  const error = await host.client.readResource({ uri: 'flowforge://functions/a' }).catch((thrown) => thrown);
  expect(error.message).toContain('check FLOWFORGE_API_URL');
  expect(error.data?.uri).toBeUndefined();
});

test('IDs are completed from what was typed', async () => {
  const { sample, host } = reset();
  const cases = [
    ['flowforge://runs/{run_id}', 'run_id', '', [sample.waitingRun, sample.failedRun, sample.completedRun]],
    ['flowforge://functions/{function_id}', 'function_id', 'Proc', ['process-order']],
    ['flowforge://skills/{skill_id}', 'skill_id', sample.skill.slice(0, 4), [sample.skill]],
    [DEBUG, 'run_id', '', [sample.failedRun]],
    [REVIEW, 'run_id', '', [sample.waitingRun]],
  ] as const;
  for (const [target, name, value, values] of cases) {
    const ref = target.includes(':')
      ? ({ type: 'ref/resource', uri: target } as const)
      : ({ type: 'ref/prompt', name: target } as const);
    expect((await host.client.complete({ ref, argument: { name, value } })).completion.values).toEqual(
      values,
    );
  }
});

test('the prompts carry the records that they are about', async () => {
  const { sample, host } = reset();
  const prompt = async (name: string, args: Record<string, string>) =>
    JSON.stringify((await host.client.getPrompt({ name, arguments: args })).messages);
  expect(await prompt(DEBUG, { run_id: sample.failedRun })).toContain('The payment service timed out');
  expect(await prompt(REVIEW, {})).toContain(sample.approval);
  expect(await prompt(REVIEW, { run_id: '' })).toContain(sample.approval);
  expect(await prompt(REVIEW, { run_id: sample.failedRun })).toContain('no FlowForge tool call is pending');
  await expect(prompt(DEBUG, { run_id: NOBODY })).rejects.toThrow('Run not found');
});

test('resources and prompts need the read scope', async () => {
  const { host } = reset();
  const { client } = await host.as({ scopes: ['flowforge:write'] });
  expect((await client.listResources()).resources).toEqual([]);
  expect((await client.listResourceTemplates()).resourceTemplates).toEqual([]);
  expect((await client.listPrompts()).prompts).toEqual([]);
});
