import { expect, test } from 'vitest';
import { serveAndCall, toolFile } from '../loader/project.js';
import { project } from '../support/process.js';

test('HTTP flags on stdio get a warning', async () => {
  const cwd = project({ '.flowforgerc.json': '{ "plugins": ["./a.ts"] }', 'a.ts': toolFile('a') });
  const { stderr } = await serveAndCall([], ['--port', '0', '--stateless'], { cwd });

  expect(stderr).toMatch(/Ignoring --port, --stateless: .*--transport http/);
});
