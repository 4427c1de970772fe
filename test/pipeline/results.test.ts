import { definePlugin, type Middleware, reply, ToolError, type ToolOptions, z } from 'flowforge-mcp';
import { describe, expect, it, onTestFinished, vi } from 'vitest';
import type { Entry } from '../../core/model/entry.js';
import { toolResult } from '../../core/pipeline/tool-result.js';
import { classTool, hostOf } from '../support/class-tool.js';

async function resultOf(run: () => unknown, options?: Partial<ToolOptions>) {
  return (await hostOf([classTool({}, run, options)])).call('probe');
}

describe('results', () => {
  const output = z.object({ id: z.string() });

  it('sends the parsed value, and as text too', async () => {
    const { text, structuredContent } = await resultOf(() => ({ id: 'a', internal: 1 }), { output });
    expect([text, structuredContent]).toEqual(['{"id":"a"}', { id: 'a' }]);
  });

  it.each([
    ['does not fit', () => ({ id: 1 })],
    ['no structured value', () => reply({ text: 'Only text.' })],
    ['Refused', () => Promise.reject(new ToolError('Refused.'))],
  ])('fails without structuredContent: %s', async (message, run) => {
    const result = await resultOf(run, { output });
    expect(result).toMatchObject({ isError: true, text: expect.stringContaining(message) });
    expect(result.structuredContent).toBeUndefined();
  });

  it('wraps a bare array for a 2025 client', async () => {
    const result = await resultOf(() => [1, 2], { output: z.array(z.number()) });
    expect(result).toMatchObject({ text: '[1,2]', structuredContent: { result: [1, 2] } });
  });

  it("puts text first, and lets a block's own annotations win", async () => {
    const image = {
      type: 'image',
      data: 'AA==',
      mimeType: 'image/png',
      annotations: { priority: 1 },
    } as const;
    const result = await resultOf(() =>
      reply({ text: 'Hi', content: [image], audience: ['user'], priority: 0 }),
    );
    expect(result.content).toEqual([
      { type: 'text', text: 'Hi', annotations: { audience: ['user'], priority: 0 } },
      { ...image, annotations: { audience: ['user'], priority: 1 } },
    ]);
  });

  it("gives text for a block that the client's revision lacks", async () => {
    const link = { type: 'resource_link', name: 'note', uri: 'notes://a' } as const;
    const blocks = async (revision: string) =>
      (await toolResult({ listing: { name: 'probe' } } as Entry, reply({ content: [link] }), revision))
        .content;
    expect(await blocks('2025-03-26')).toEqual([{ type: 'text', text: 'note: notes://a' }]);
    expect(await blocks('2025-06-18')).toEqual([link]);
  });

  const cyclic: unknown[] = [];
  cyclic.push(cyclic);
  it.each<[string, unknown]>([
    ['limits.resultBytes', 'é'.repeat(600)],
    ['circular', cyclic],
    ['BigInt', { n: 1n }],
    ['Map or Set', new Map([['a', 1]])],
    ['bytes', new Uint8Array(1)],
    ['not valid MCP content', reply({ content: [{ type: 'image' } as never] })],
  ])('explains what cannot be sent, and keeps serving: %s', async (cause, value) => {
    const values = [value, undefined];
    const host = await hostOf([classTool({}, () => values.shift())], { limits: { resultBytes: 1000 } });
    expect(await host.call('probe')).toMatchObject({ isError: true, text: expect.stringContaining(cause) });
    expect((await host.call('probe')).text).toBe('Done.');
  });
});

describe('failures', () => {
  it('gives only a reference to any error but a ToolError, and logs it in full', async () => {
    const write = vi.spyOn(process.stderr, 'write').mockReturnValue(true);
    onTestFinished(() => write.mockRestore());
    const failing = classTool({}, () => Promise.reject(new Error('db is at 10.0.0.1')));
    const { isError, text } = await (await hostOf([failing], { log: { level: 'error' } })).call('probe');
    const [, reference] = /reference ([\w-]{36})/.exec(text) ?? [];
    expect(isError).toBe(true);
    expect(text).not.toContain('10.0.0.1');
    await expect
      .poll(() => write.mock.calls.join(), { timeout: 10_000 })
      .toMatch(new RegExp(`${reference}.*db is at 10.0.0.1`));
  });

  it.each([
    ['limits.callMs', {}, 20],
    ['its timeoutMs', { timeoutMs: 20 }, 600_000],
  ])('aborts a run at %s', async (limit, options, callMs) => {
    let signal: AbortSignal | undefined;
    const hanging = classTool(
      {},
      (_, ctx) => {
        signal = ctx.signal;
        return new Promise(() => {});
      },
      options,
    );
    const { text } = await (await hostOf([hanging], { limits: { callMs } })).call('probe');
    expect(text).toContain(`timed out after 20 ms (${limit})`);
    expect(signal?.aborted).toBe(true);
  });
});

describe('middleware', () => {
  it("runs after the argument check: the config's, then the plugin's, then the tool", async () => {
    const seen: unknown[] = [];
    const wrap =
      (label: string): Middleware =>
      async (call, next) => {
        seen.push([label, call.kind, call.name, call.plugin, call.args]);
        return `${label}(${await next()})`;
      };
    const tools = [classTool({ n: z.number() }, () => 'run')];
    const plugin = definePlugin({ name: 'p', tools, middleware: [wrap('c'), wrap('d')] });
    const host = await hostOf([plugin], { middleware: [wrap('a'), wrap('b')] });
    await host.call('probe', { n: 'x' });
    expect(seen).toEqual([]);
    expect((await host.call('probe', { n: '1' })).text).toBe('a(b(c(d(run))))');
    expect(seen[0]).toEqual(['a', 'tool', 'probe', 'p', { n: 1 }]);
  });

  it('may catch what run threw', async () => {
    const middleware: Middleware[] = [(_, next) => next().catch((error) => `caught ${error.message}`)];
    const host = await hostOf([classTool({}, () => Promise.reject(new Error('this')))], { middleware });
    expect((await host.call('probe')).text).toBe('caught this');
  });
});
