import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
import { ToolListChangedNotificationSchema } from '@modelcontextprotocol/sdk/types.js';
import { expect, onTestFinished, test, vi } from 'vitest';
import { BIN, project, writeFiles } from '../support/process.js';
import { DESCRIPTION } from '../support/shop.js';

const plugin = (name: string) => `
  import { existsSync } from 'node:fs';
  import { setTimeout } from 'node:timers/promises';
  import { Param, Service, Tool, z } from 'flowforge-mcp';
  import { word } from '../lib/word.js';
  @Service() class Words { dispose() { console.error('disposed ' + word); } }
  @Tool({ name: '${name}', description: '${DESCRIPTION}' })
  export class Say {
    @Param(z.boolean().optional(), 'Whether to wait for the go file.') wait?: boolean;
    constructor(readonly words: Words) {}
    async run() {
      if (this.wait) console.error('waiting');
      while (this.wait && !existsSync('go')) await setTimeout(10);
      return word;
    }
  }`;
const config = (more = '') => `export default { plugins: ['./plugins/*'], ${more} };`;
const word = (text: string) => ({ 'lib/word.ts': `export const word: string = '${text}';` });
const eventually = (check: () => unknown) => vi.waitFor(check, { timeout: 20_000, interval: 50 });

async function start(files: Record<string, string>) {
  const cwd = project({ 'flowforge.config.ts': config(), ...word('one'), ...files });
  const transport = new StdioClientTransport({
    command: process.execPath,
    args: [BIN, 'serve', '--watch'],
    cwd,
    stderr: 'pipe',
  });
  const seen = { log: '', changes: 0 };
  transport.stderr?.on('data', (text) => (seen.log += text));
  const client = new Client({ name: 'test', version: '1' });
  client.setNotificationHandler(ToolListChangedNotificationSchema, () => void seen.changes++);
  await client.connect(transport);
  onTestFinished(() => client.close());
  return {
    seen,
    save: (changed: Record<string, string>) => writeFiles(cwd, changed),
    names: async () => (await client.listTools()).tools.map(({ name }) => name),
    say: async (args = {}) => (await client.callTool({ name: 'say', arguments: args })).content[0].text,
  };
}

test('an imported file reloads; a running call finishes on the old code, which is then disposed', async () => {
  const { seen, save, say } = await start({ 'plugins/say.ts': plugin('say') });
  const running = say({ wait: true });
  await eventually(() => expect(seen.log).toContain('waiting'));
  save(word('two'));
  await eventually(async () => expect(await say()).toBe('two'));
  expect(seen.changes).toBeGreaterThan(0);
  expect(seen.log).not.toContain('disposed one');
  save({ go: '' });
  expect(await running).toBe('one');
  await eventually(() => expect(seen.log).toContain('disposed one'));
});

test('a broken edit is reported while the last good catalog serves, and its repair loads', async () => {
  const { seen, save, say } = await start({ 'plugins/say.ts': plugin('say') });
  save({ 'lib/word.ts': 'export const = ;' });
  await eventually(() => expect(seen.log).toMatch(/not reloaded.*word\.ts:1/));
  expect(await say()).toBe('one');
  save({ 'lib/word.ts': "export { word } from './later.js';" });
  await eventually(() => expect(seen.log).toMatch(/not reloaded.*later/));
  save({ 'lib/later.ts': "export const word = 'three';" });
  await eventually(async () => expect(await say()).toBe('three'));
});

test("with 'skip', a broken edit keeps the last good catalog, but a plugin that never loaded blocks nothing", async () => {
  const { seen, save, say } = await start({
    'flowforge.config.ts': `export default {
      plugins: ['./plugins/say.ts', './plugins/say.ts', './plugins/*'], onInvalidPlugin: 'skip' };`,
    'plugins/say.ts': plugin('say'),
    'plugins/never.ts': 'export const = ;',
  });
  save({ 'lib/word.ts': 'export const = ;' });
  await eventually(() => expect(seen.log).toMatch(/not reloaded.*say\.ts/));
  expect(await say()).toBe('one');
  save(word('two'));
  await eventually(async () => expect(await say()).toBe('two'));
});

test("with 'skip', that also holds for a plugin that the config imports", async () => {
  const definition = (requires: string) => ({
    'lib/index.ts': `import { Say } from './say.js'; export default { name: 'say', requires: '${requires}', tools: [Say] };`,
  });
  const { seen, save, names } = await start({
    'flowforge.config.ts': `import { definePlugin } from 'flowforge-mcp'; import say from './lib/index.js';
      export default { plugins: [definePlugin(say)], onInvalidPlugin: 'skip' };`,
    'lib/say.ts': plugin('say'),
    ...definition('*'),
  });
  save(definition('>=99'));
  await eventually(() => expect(seen.log).toContain('not reloaded'));
  expect(await names()).toEqual(['say']);
});

test('a first plugin is picked up, as is the config; its http settings need a restart', async () => {
  const { seen, save, names } = await start({});
  save({ 'plugins/say.ts': plugin('say') });
  await eventually(async () => expect(await names()).toEqual(['say']));
  save({ 'plugins/shout.ts': plugin('shout') });
  await eventually(async () => expect(await names()).toEqual(['say', 'shout']));
  save({ 'flowforge.config.ts': config("tools: { exclude: ['say'] }, http: { port: 1 }") });
  await eventually(async () => expect(await names()).toEqual(['shout']));
  await eventually(() => expect(seen.log).toContain('http needs a restart'));
  save({ 'flowforge.config.ts': config('limits: { callMs: 5000, callsPerMinute: 5 }') });
  await eventually(() => expect(seen.log).toContain('a change to limits.callsPerMinute needs a restart'));
});
