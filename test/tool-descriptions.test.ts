import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { project, ROOT, run } from './support/process.js';

// Two serve the tools of a server or a document, and the rest serve none.
const WITHOUT_TOOLS = [
  'mount',
  'openapi',
  'sign-in',
  'credentials',
  'policy',
  'redact',
  'profiles',
  'history',
  'console',
  'scaffold',
];
const plugins = readdirSync(join(ROOT, 'plugins')).filter((name) => !WITHOUT_TOOLS.includes(name));

test.each(plugins)('the %s plugin passes every rule', async (name) => {
  const cwd = project({ '.flowforgerc.json': JSON.stringify({ plugins: [join(ROOT, 'plugins', name)] }) });
  const { status, stdout, stderr } = await run(['check', '--strict', '--format', 'json'], { cwd });
  const findings = JSON.parse(stdout).findings.map(
    ({ tool, rule, message }) => `${tool}: ${rule}: ${message}`,
  );
  expect({ findings, stderr, status }).toEqual({ findings: [], stderr: '', status: 0 });
});
