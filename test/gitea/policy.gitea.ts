import { expect, onTestFinished, test } from 'vitest';
import { configFor } from '../bench/context/tasks.js';
import { connectSecond, serveArgs, textOf } from '../support/clients.js';
import { project, run } from '../support/process.js';
import { startGitea } from './server.js';

test("check names the issue search that a rule on `owner` does not stop, and the docs' form stops it", async () => {
  const gitea = await startGitea();
  onTestFinished(gitea.stop);
  const withRule = (when: string) =>
    configFor(gitea, { policies: [{ name: 'own-org', tools: ['gitea_*'], when, action: 'deny' }] });

  const config = withRule("has(args.owner) && args.owner != 'red'");
  const cwd = project({ 'flowforge.config.json': JSON.stringify(config) });
  const { stdout } = await run(['check', '--config', 'flowforge.config.json'], { cwd });
  expect(stdout).toMatch(/which is optional\. .*gitea_issue_search_issues/);
  expect(stdout).toMatch(/some of its tools lack\. These slip past it: .*gitea_repo_search/);

  const client = await connectSecond(serveArgs(withRule("args.?owner.orValue('') != 'red'")));
  const result = await client.callTool({ name: 'gitea_issue_search_issues', arguments: {} });
  expect(textOf(result)).toContain('the policy "own-org" denies this call');
}, 240_000);
