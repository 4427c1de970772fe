import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { type AddressInfo, createServer } from 'node:net';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { project, ROOT, writeFiles } from '../support/process.js';
import { packHost, SLOW, sh, USER_ENV } from './install.js';

async function freePort() {
  const server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const { port } = server.address() as AddressInfo;
  await once(server.close(), 'close');
  return port;
}

async function startServer(script: string, cwd: string) {
  // In a group of its own, since npx starts the server as a grandchild.
  const child = spawn('bash', ['-ec', script], { cwd, env: USER_ENV, detached: true });
  onTestFinished(() => {
    if (child.pid && child.exitCode === null) process.kill(-child.pid, 'SIGKILL');
  });
  let log = '';
  child.stderr.on('data', (text) => (log += text));
  await vi.waitFor(() => expect(log).toContain('"listening"'), { timeout: 60_000 });
}

// A `sh` block is run, a `ts` block is saved, and a `text` block is part of what the last commands printed.
test('the tutorial works word for word, on a free port', { timeout: SLOW }, async () => {
  const page = readFileSync(join(ROOT, 'docs/tutorial.md'), 'utf8').replaceAll('8080', `${await freePort()}`);
  const home = project();
  await packHost(home);

  let cwd = home;
  let printed = '';
  const seen = [];
  for (const [, language, body = ''] of page.matchAll(/^```(\w*)\n(.*?)^```$/gms)) {
    if (language === 'ts') {
      writeFiles(home, { [body.slice('// '.length, body.indexOf('\n'))]: body });
    } else if (language !== 'sh') {
      expect(printed).toContain(body.trim());
      seen.push(body.trim());
    } else if (body.includes('flowforge-mcp serve')) {
      await startServer(body, cwd);
    } else {
      [printed = '', cwd = ''] = (await sh(`${body}printf '\\0%s' "$PWD"`, cwd)).split('\0');
    }
  }

  expect(seen).toContain('3.107 mi');
  expect(JSON.parse(printed).mcpServers.second.args[0]).toContain(join(home, 'second/node_modules'));
  expect(await sh('tar tzf flowforge-plugin-units/*.tgz', home)).not.toMatch(/\.test\.|config|src\//);

  writeFiles(home, {
    'kit.test.ts': `
      import assert from 'node:assert/strict';
      import { test } from 'node:test';
      import { createTestHost } from 'flowforge-mcp/testing';
      import plugin from './plugins/hello/index.js';

      test('greets', async (t) => {
        const host = await createTestHost({ plugins: [plugin] });
        t.after(() => host.close());
        const { text }: { text: string } = await host.call('hello_get_greeting', { name: 'World' });
        assert.equal(text, 'Hello, World!');
      });`,
  });
  expect(await sh('node --import flowforge-mcp/register --test kit.test.ts', home)).toMatch(/pass 1\n/);
});
