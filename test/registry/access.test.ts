import { definePlugin, definePrompt, defineResource } from 'flowforge-mcp';
import { describe, expect, it } from 'vitest';
import { runInProcess } from '../cli/in-process.js';
import { project } from '../support/process.js';
import { DESCRIPTION } from '../support/shop.js';
import { BOTH_ERAS, namesOf, source, testHost, tool } from '../support/test-host.js';

const open = definePlugin({
  name: 'open',
  instructions: 'About open.',
  tools: [tool('anyones')],
  prompts: [definePrompt({ name: 'anyones', run: () => '' })],
  resources: [defineResource({ name: 'anyones', uri: 'open://{id}', run: () => '' })],
});
const team = (name: string) => ({
  use: source(name, { instructions: `About ${name}.`, tools: [tool(name)] }).plugin,
  scopes: [name],
});
const plugins = [open, team('sales'), team('legal')];

describe.each(BOTH_ERAS)('for a client of %s', (era) => {
  it("unscoped: 'deny' closes whatever needs no scope, even to a caller with every scope", async () => {
    const host = await testHost({ era, plugins, unscoped: 'deny' });
    const { client, call } = await host.as({ scopes: ['*'] });
    expect(await namesOf({ client })).toEqual(['sales', 'legal']);
    expect((await client.listPrompts()).prompts).toEqual([]);
    expect((await client.listResourceTemplates()).resourceTemplates).toEqual([]);
    expect(client.getInstructions()).toBe('About sales.\n\nAbout legal.');
    const argument = { name: 'id', value: '' };
    await expect(call('anyones')).rejects.toThrow('Unknown tool');
    await expect(client.getPrompt({ name: 'anyones' })).rejects.toThrow('Unknown prompt');
    await expect(client.readResource({ uri: 'open://1' })).rejects.toThrow('not found');
    await expect(
      client.complete({ ref: { type: 'ref/resource', uri: 'open://{id}' }, argument }),
    ).rejects.toThrow('Unknown');
    expect((await host.call('anyones')).text).toBe('anyones');
  });

  it('each caller gets the instructions of the plugins that it may use', async () => {
    const host = await testHost({ era, plugins });
    const told = async (...scopes: string[]) => (await host.as({ scopes })).client.getInstructions();
    expect(await told()).toBe('About open.');
    expect(await told('legal')).toBe('About open.\n\nAbout legal.');
  });
});

const file = (name: string) =>
  `import { defineTool } from 'flowforge-mcp'; export const one = defineTool({ name: '${name}', description: '${DESCRIPTION}', run() {} });`;

it('list shows what a key, or a set of scopes, would see', async () => {
  const config = {
    plugins: [
      './open.mjs',
      { use: './sales.mjs', scopes: ['sales'] },
      { use: './legal.mjs', scopes: ['legal'] },
    ],
    unscoped: 'deny',
    auth: {
      type: 'api-key',
      keys: [{ name: 'ci', secret: 'k'.repeat(32), scopes: ['staff'] }],
      impliedScopes: { staff: ['sales'] },
    },
  };
  const files = Object.fromEntries(['open', 'sales', 'legal'].map((name) => [`${name}.mjs`, file(name)]));
  const cwd = project({ ...files, 'flowforge.config.json': JSON.stringify(config) });
  const seen = async (...flags: string[]) =>
    JSON.parse((await runInProcess(['list', '--json', ...flags], { cwd })).stdout).plugins.map(
      ({ name }) => name,
    );
  expect(await seen('--as', 'ci')).toEqual(['sales']);
  expect(await seen('--scopes', 'staff,legal')).toEqual(['sales', 'legal']);
  expect(await runInProcess(['list', '--as', 'cj'], { cwd })).toMatchObject({
    status: 2,
    stderr: expect.stringContaining('ci'),
  });
});

it('list shows an anyOf, in JSON as it was written', async () => {
  const scopes = ['staff', { anyOf: ['sales', 'legal'] }];
  const config = { plugins: [{ use: './sales.mjs', scopes }] };
  const cwd = project({ 'sales.mjs': file('sales'), 'flowforge.config.json': JSON.stringify(config) });
  const list = async (...flags: string[]) => (await runInProcess(['list', ...flags], { cwd })).stdout;
  expect(await list('--scopes', 'staff,legal')).toContain('scopes: staff (sales or legal)');
  expect(JSON.parse(await list('--json')).plugins[0].tools[0].scopes).toEqual(scopes);
});
