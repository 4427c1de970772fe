// What everyday commands tell a person on stderr, and what cannot stop them.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeEach, expect, onTestFinished, test, vi } from 'vitest';
import { project } from '../support/process.js';
import { runInProcess } from './in-process.js';

const VISITS = `import { definePlugin, inject, Store, Tool } from 'flowforge-mcp';
  @Tool({ name: 'visits_count', description: 'Count one visit to the shop, and give nothing.' })
  export class Count {
    constructor(@inject(Store) readonly store: Store) {}
    async run() { await this.store.set('a', 1); await this.store.user.set('a', 1); return 'done'; }
  }`;

beforeEach(() => {
  vi.stubEnv('XDG_DATA_HOME', project()).stubEnv('FLOWFORGE_API_URL', 'http://127.0.0.1:1');
  return () => vi.unstubAllEnvs();
});

function cliWith(yaml: string, files: Record<string, string> = {}) {
  const cwd = project({ 'flowforge.config.yaml': `store: store.db\n${yaml}`, ...files });
  return Object.assign((line: string) => runInProcess(line.split(' '), { cwd }), { cwd });
}

function atTerminal(): void {
  const { isTTY } = process.stderr;
  process.stderr.isTTY = true;
  onTestFinished(() => void Object.assign(process.stderr, { isTTY }));
}

test.each(['list x', 'call x', 'disable x', 'keys list', 'history'])(
  '%s says first that no config was found',
  async (line) => {
    const { stderr } = await runInProcess(line.split(' '), { cwd: project() });
    expect(stderr).toMatch(/^No config was found in .*--config FILE\.\n/);
  },
);

test("a command's audit line is short on a terminal, unless the config asks for it there", async () => {
  const cli = cliWith('plugins: []');
  expect((await cli('block a')).stderr).toContain('"requestId"');
  atTerminal();
  expect((await cli('block b')).stderr).toMatch(/^Store: .*\nAudit: block by \S+, ok, target "b"\nBlocked/);
  expect((await cliWith('plugins: []\naudit: { to: stderr }')('block c')).stderr).toContain('"requestId"');
});

test('call does not log its stores on a terminal', async () => {
  const cli = cliWith('plugins: [./visits.ts]\npreset: essential', { 'visits.ts': VISITS });
  atTerminal();
  const { stdout, stderr } = await cli('call visits_count');
  expect([stdout, stderr]).toEqual(['done\n', expect.not.stringContaining('store')]);
});

test('no broken module stops a built-in command, or loses its audit line', async () => {
  const files = { 'broken.mjs': 'throw new Error("Broken.");' };
  const cli = cliWith('plugins: []\nmiddleware: [./broken.mjs, ./absent.mjs]\naudit: { to: a.log }', files);
  for (const line of ['block a', 'disable a_b']) expect(await cli(line)).toMatchObject({ status: 0 });
  expect(readFileSync(join(cli.cwd, 'a.log'), 'utf8')).toMatch(/"block".*\n.*"disable"/);
  expect(await cli('list')).toMatchObject({ status: 2 });

  const other = cliWith('plugins: []\nproviders: ./broken.mjs\naudit: { to: ./broken.mjs }', files);
  expect(await other('block a')).toMatchObject({
    status: 0,
    stderr: expect.stringMatching(/providers: .*Broken.*audit\.to: .*"command":"block"/s),
  });
});
