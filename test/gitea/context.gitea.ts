import { expect, onTestFinished, test } from 'vitest';
import { startSeededGitea } from '../bench/context/seed.js';
import { configFor, runTasks } from '../bench/context/tasks.js';
import { connectSecond, serveArgs } from '../support/clients.js';

test('with code on, the everyday tasks get the right answers and no result floods the model', async () => {
  const gitea = await startSeededGitea();
  onTestFinished(gitea.stop);
  const client = await connectSecond(serveArgs(configFor(gitea, { code: true })));

  // This throws at a wrong answer.
  const rows = await runTasks(client, gitea);

  const calls = rows.flatMap((row) => row.calls);
  expect(calls.map(({ name }) => name)).toEqual(expect.arrayContaining(['run_code', 'run_read_only_code']));
  expect(calls.filter(({ read }) => read > 24_000)).toEqual([]);
}, 240_000);
