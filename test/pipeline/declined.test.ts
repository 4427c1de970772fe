// A no never runs the call, even if a reload has removed the guard that asked.
import { type Call, type ConfigInput, ToolError } from 'flowforge-mcp';
import { expect, test, vi } from 'vitest';
import { modern, startReloadable, textOf } from '../support/clients.js';
import { guard } from '../support/hooks.js';
import { tool } from '../support/test-host.js';
import { YES } from '../tasks/client.js';

const FORMS = { elicitation: { form: {} } };
const TASKS = { ...FORMS, extensions: { 'io.modelcontextprotocol/tasks': {} } };
const NO = { action: 'accept', content: { confirm: false } };

const ask = async ({ ctx }: Call) => {
  if (!(await ctx.confirm('Really?'))) throw new ToolError('Not really.');
};

test.each<[string, ConfigInput, ('beforeCall' | 'beforeRun')?]>([
  ['a policy', { policies: [{ action: 'confirm' }] }],
  ['confirmDestructive', { tools: { confirmDestructive: true } }],
  ['a beforeCall hook', {}, 'beforeCall'],
  ['a beforeRun hook', {}, 'beforeRun'],
  ['middleware', { middleware: [(call, next) => ask(call).then(next)] }],
])('the answer to %s holds once that is gone', async (_, config, hook) => {
  const run = vi.fn(() => 'wiped');
  const plugins = [[tool('wipe', { run, task: 'optional' })]];
  const host = await startReloadable({
    ...config,
    plugins: [...plugins, ...(hook ? [guard(hook, ask)] : [])],
  });
  const open = async (capabilities: object) => {
    const client = modern(host.url, FORMS);
    const { requestState, inputRequests } = (await client.ask('tools/call', { name: 'wipe' })).result;
    return async (answer: object) => {
      const inputResponses = { [Object.keys(inputRequests)[0] as string]: answer };
      const params = { name: 'wipe', requestState, inputResponses };
      return textOf((await modern(host.url, capabilities).ask('tools/call', params)).result);
    };
  };
  const [plain, asTask] = [await open(FORMS), await open(TASKS)];
  await host.reload({ plugins, policies: [], tools: {}, middleware: [] });
  for (const answer of [NO, { action: 'decline' }, { action: 'cancel' }])
    for (const reply of [plain, asTask])
      expect(await reply(answer)).toBe('The user did not agree, so wipe was not run.');
  expect(run).not.toHaveBeenCalled();
  expect(await plain(YES)).toBe('wiped');
});
