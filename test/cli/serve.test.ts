import { expect, test } from 'vitest';
import { serveAndCall, toolFile } from '../loader/project.js';
import { project } from '../support/process.js';

test('HTTP flags on stdio get a warning', async () => {
  const cwd = project({ '.flowforgerc.json': '{ "plugins": ["./a.ts"] }', 'a.ts': toolFile('a') });
  const { stderr } = await serveAndCall([], ['--port', '0', '--stateless'], { cwd });

  expect(stderr).toMatch(/Ignoring --port, --stateless: .*--transport http/);
});

test('--log-level beats log.level, and says so if that ends the audit trail', async () => {
  const config = '{ "plugins": ["./a.ts"], "log": { "level": "debug" } }';
  const cwd = project({ '.flowforgerc.json': config, 'a.ts': toolFile('a') });
  const { stderr } = await serveAndCall([], ['--log-level', 'warn'], { cwd });

  expect(stderr.trim().split('\n')).toEqual([expect.stringContaining('no audit trail is written')]);
});
