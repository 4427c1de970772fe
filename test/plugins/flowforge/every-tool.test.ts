import { describe, expect, test } from 'vitest';
import { errorBody } from '../../support/flowforge/index.js';
import { goodCalls, toolNames } from './calls.js';
import { sharedHost } from './harness.js';

const reset = sharedHost();

test('the table of calls covers every tool', async () => {
  const { host } = reset();
  const { tools } = await host.client.listTools();
  expect(tools.map(({ name }) => name).sort()).toEqual(toolNames.map((name) => `flowforge_${name}`).sort());
});

describe.each(toolNames)('%s', (tool) => {
  test('succeeds, in compact JSON of the earlier shape and as structured content', async () => {
    const { sample, call } = reset();
    const [args, expected] = goodCalls(sample)[tool];
    const { text, isError, content, structuredContent } = await call(tool, args);
    expect(isError, text).toBeFalsy();
    expect(content).toHaveLength(1);
    if (expected instanceof RegExp) return expect(text).toMatch(expected);

    const value = JSON.parse(text);
    expect(value).toMatchObject(expected);
    expect(text).toBe(JSON.stringify(value));
    const items = [value, value.items, value.credentials, value.results, value.tool_calls].find(
      Array.isArray,
    );
    if (items) expect(structuredContent).toMatchObject({ items, has_more: false });
    else expect(structuredContent).toEqual(value);
  });

  test('passes on an API error', async () => {
    const { standIn, sample, call } = reset();
    standIn.fail('*', { status: 403, body: errorBody('Not for you') });
    const result = await call(tool, goodCalls(sample)[tool][0]);
    expect(result).toMatchObject({ isError: true, text: 'Error: Not for you (HTTP 403).' });
    expect(result.structuredContent).toBeUndefined();
  });
});

test('a tool that says it only reads sends only GET, and one that writes needs the write scope', async () => {
  const { standIn, sample, host } = reset();
  const reader = await host.as({ scopes: ['flowforge:read'] });
  const { tools: all } = await host.client.listTools();
  const { tools: readable } = await reader.client.listTools();
  expect(readable).toEqual(all.filter((tool) => tool.annotations?.readOnlyHint));

  const calls: Record<string, [Record<string, unknown>, unknown]> = goodCalls(sample);
  for (const { name } of readable) await reader.call(name, calls[name.replace('flowforge_', '')]?.[0]);
  expect(standIn.requests.length).toBeGreaterThanOrEqual(readable.length);
  expect(new Set(standIn.requests.map(({ method }) => method))).toEqual(new Set(['GET']));
});
