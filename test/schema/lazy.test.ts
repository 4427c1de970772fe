import { createRequire } from 'node:module';
import { definePlugin, defineTool } from 'flowforge-mcp';
import { expect, it } from 'vitest';
import { about, hostOf } from '../support/class-tool.js';
import { holding } from './checking.js';

const isLoaded = () =>
  Object.keys(createRequire(import.meta.url).cache).some((file) => /ajv.dist.core/.test(file));

// Alone in its file, since any other call would load it, as does the 1.x client.
it('loads Ajv at the first call, and no sooner', async () => {
  const input = holding({ type: 'string', nullable: true });
  const tools = [defineTool({ ...about('echo'), input, output: input, run: (args) => args })];
  const host = await hostOf([definePlugin({ name: 'echo', tools })]);
  expect((await host.client.listTools()).tools[0]?.inputSchema).toEqual(input);
  expect(isLoaded()).toBe(false);
  expect((await host.call('echo', { value: null })).text).toBe('{"value":null}');
  expect(isLoaded()).toBe(true);
});
