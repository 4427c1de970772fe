import { definePlugin, defineTool } from 'flowforge-mcp';
import { createTestHost } from 'flowforge-mcp/testing';
import { expect, onTestFinished, test } from 'vitest';

const HUGE = 'A'.repeat(300_000);
const takingText = (more = {}) => ({ type: 'object', properties: { text: { type: 'string', ...more } } });
const echo = (name: string, more = {}) =>
  defineTool({ name, description: 'Echo the text.', input: takingText(), run: () => '', ...more });

async function find(tools: ReturnType<typeof echo>[], resultBytes: number) {
  const plugins = [definePlugin({ name: 'sample', tools })];
  const host = await createTestHost({
    plugins,
    search: true,
    results: false,
    preset: 'essential',
    limits: { resultBytes },
    log: { level: 'silent' },
  });
  onTestFinished(host.close);
  const { structuredContent } = await host.call('find_tools', { query: 'echo', limit: 100 });
  return Object(structuredContent).tools;
}

test.each([
  ['icon', { icons: [{ src: `data:image/png;base64,${HUGE}` }] }, takingText()],
  ['description', { description: `Echo the text. ${HUGE}` }, takingText()],
  ['schema', { input: takingText({ default: HUGE }) }, { type: 'object' }],
])('a tool with a huge %s is shortened, and the others stay whole', async (_, more, inputSchema) => {
  const [large, small] = await find([echo('echo', more), echo('echo_twice', { title: 'Twice' })], 500_000);
  expect([large.name, large.inputSchema]).toEqual(['echo', inputSchema]);
  expect(small).toMatchObject({ name: 'echo_twice', title: 'Twice', inputSchema: takingText() });
});

test('of more matches than fit, the best are given', async () => {
  const found = await find(
    Array.from({ length: 50 }, (_, n) => echo(`echo${n ? `_${n}` : ''}`)),
    3000,
  );
  expect(found[0].name).toBe('echo');
  expect(found.length).toBeLessThan(50);
});
