// Runs every task through one client of the host, and checks the answers.
import { deepStrictEqual } from 'node:assert';
import { Conversation } from './conversation.js';
import { Model } from './model.js';
import { READS } from './reads.js';
import { OWNER } from './seed.js';
import { WRITES } from './writes.js';

/** The config that serves this Gitea, with `features` such as `{ search: true }`. */
export function configFor({ url, token }, features) {
  const gitea = {
    spec: `${url}/swagger.v1.json`,
    headers: { Authorization: `token ${token}` },
    required: true,
  };
  return { plugins: [], apis: { gitea }, ...features };
}

/** The first row is the tool list, which counts once. Each other is a task, with its calls. */
export async function runTasks(client, gitea, options) {
  const { tools } = await client.listTools();
  const canScript = tools.some(({ name }) => name === 'run_code');
  const listChars = JSON.stringify(tools).length + (client.getInstructions() ?? '').length;
  const rows = [{ name: 'The tool list', calls: [], misses: 0, chars: listChars }];
  const get = (path) => gitea.api('GET', `/repos/${OWNER}/${path}`);
  for (const { name, calls, script = calls, outcome, expected } of [...READS, ...WRITES]) {
    const conversation = new Conversation(client);
    const model = new Model(conversation, tools, options);
    const answer = await (canScript ? script : calls)(model);
    deepStrictEqual({ [name]: outcome ? await outcome(get, answer) : answer }, { [name]: expected });
    const chars = conversation.calls.reduce((sum, { written, read }) => sum + written + read, 0);
    rows.push({ name, calls: conversation.calls, misses: model.misses, chars });
  }
  return rows;
}
