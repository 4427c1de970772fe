// The calls that the demo makes, as a client would.
import { setTimeout as sleep } from 'node:timers/promises';
import { Client, StreamableHTTPClientTransport } from '@modelcontextprotocol/client';
import type { Sample } from '../flowforge/sample.js';

const SCRIPT = `const { items } = await tools.flowforge_list_runs({ status: 'failed' });
return Promise.all(items.map((run) => tools.flowforge_get_run_steps({ run_id: run.id })));`;

async function connect(url: string) {
  const client = new Client({ name: 'demo', version: '1.0.0' });
  await client.connect(new StreamableHTTPClientTransport(new URL(url)));
  // A refusal is there to be seen in the console.
  return (name: string, args: object) => client.callTool({ name, arguments: { ...args } }).catch(() => {});
}

/** Makes one call of each kind, says so, and then goes on reading for ever. */
export async function makeCalls(url: string, sample: Sample, onReady: () => void): Promise<never> {
  const [call, callInProfile] = await Promise.all([connect(url), connect(`${url}/scripts`)]);
  const reads: [string, object][] = [
    ['flowforge_list_runs', { status: 'failed' }],
    ['flowforge_get_run', { run_id: sample.failedRun }],
    ['memory_search_nodes', { query: 'refunds' }],
    ['flowforge_get_run_steps', { run_id: sample.completedRun }],
    ['flowforge_get_task_board', {}],
    ['flowforge_list_functions', {}],
    ['flowforge_get_stats', {}],
    ['flowforge_list_approvals', {}],
    ['flowforge_get_function', { function_id: 'process-orders' }],
    ['flowforge_get_run', { run_id: 1042 }],
  ];
  for (const [name, args] of reads) await call(name, args);
  await callInProfile('run_code', { code: SCRIPT });
  await call('flowforge_delete_task', { task_id: sample.task });
  onReady();
  for (let turn = 0; ; turn++) {
    await sleep(3000);
    await call(...(reads[turn % reads.length] as [string, object]));
  }
}
