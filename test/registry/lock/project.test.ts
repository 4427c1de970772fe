import { cpSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { connectSecond } from '../../support/clients.js';
import { project, ROOT, run, serveHttp, writeFiles } from '../../support/process.js';

const FORMAT_1 = join(ROOT, 'test/fixtures/lock-1');

function editedProject() {
  const cwd = project();
  cpSync(FORMAT_1, cwd, { recursive: true });
  for (const name of ['library.ts', 'loans.yaml']) {
    const text = readFileSync(join(cwd, name), 'utf8');
    writeFiles(cwd, { [name]: text.replace('on the shelf', 'lent out').replace('one loan', 'a loan') });
  }
  return cwd;
}

// If this fails, upgrading the host would withhold the tools of everyone who has a lock file.
test('a project that was locked in format 1 still shows no difference', async () => {
  expect(await run(['lock', '--check'], { cwd: FORMAT_1 })).toEqual({
    status: 0,
    stdout: 'Nothing differs from flowforge.lock.json.\n',
    stderr: '',
  });
});

test("a plugin's own tool is withheld alone, and check and list say why", async () => {
  const cwd = editedProject();
  const [checked, listed] = await Promise.all([run(['check'], { cwd }), run(['list'], { cwd })]);

  expect(checked.status).toBe(1);
  expect(checked.stdout).toContain('It differs from the lock file in description.');
  expect(listed.stdout).toMatch(/withheld +tool library_get_book: \[lock\]/);
  expect(listed.stdout).toMatch(/prompt +library_recommend/);
});

test('--watch only warns about a local plugin, not a package, and follows the lock file', async () => {
  const cwd = editedProject();
  const config = readFileSync(join(cwd, 'flowforge.config.yaml'), 'utf8');
  const description =
    'Gives the hours at which the library building opens. Use it when someone plans a visit.';
  writeFiles(cwd, {
    'flowforge.config.yaml': config.replace('apis:', '  - hours\napis:'),
    'node_modules/hours/package.json': '{ "name": "hours", "type": "module", "exports": "./index.js" }',
    'node_modules/hours/index.js': `import { defineTool } from 'flowforge-mcp';
      export const get = defineTool({ name: 'hours_get', description: '${description}', run: () => '9' });`,
  });
  const host = await serveHttp(['--watch'], { cwd });
  const names = async () => (await (await connectSecond(host.url)).listTools()).tools.map(({ name }) => name);

  expect(await names()).toEqual(['library_get_book', 'loans_renew_loan']);
  expect(host.stderr).toContain('library_get_book [lock]');
  expect(host.stderr).toContain('hours_get is withheld: [lock]');
  expect((await run(['lock', 'loans'], { cwd })).status).toBe(0);
  await expect.poll(names, { timeout: 20_000 }).toContain('loans_get_loan');
});
