import { parseJson, reply, ToolError } from 'flowforge-mcp';
import type { TestClient, TestHostOptions } from 'flowforge-mcp/testing';
import type { Message } from '../../support/clients.js';
import { gate, testHost, tool } from '../../support/test-host.js';

export const READS = { annotations: { readOnlyHint: true } };
export const ANY = { input: { type: 'object', additionalProperties: true } } as const;

/** Tools for scripts to call, and what they have seen. */
export function fixtures() {
  const written: unknown[] = [];
  const hanging: AbortSignal[] = [];
  const release = gate();
  const tools = [
    tool('echo', { ...READS, ...ANY, run: (args) => args }),
    tool('give', { ...READS, ...ANY, run: ({ result }: Message) => reply.raw(result) }),
    tool('read_json', {
      ...READS,
      ...ANY,
      run: ({ json }: Message) => reply({ structured: parseJson(json) }),
    }),
    tool('write', { ...ANY, run: ({ id }: Message) => ({ count: written.push(id) }) }),
    tool('fail', {
      ...READS,
      run() {
        throw new ToolError('No such issue.');
      },
    }),
    tool('hang', {
      ...READS,
      run(_, ctx) {
        hanging.push(ctx.signal);
        return release.opened;
      },
    }),
    tool('ask', { ...READS, run: async (_, ctx) => ({ agreed: await ctx.confirm('Go on?') }) }),
  ];
  return { tools, written, hanging, release: release.open };
}

export const allText = ({ content }: Message): string => content.map(({ text }: Message) => text).join('\n');

export function runner(client: TestClient, name = 'run_code') {
  return async (code: string, options?: Parameters<TestClient['call']>[2]) => {
    const result = await client.call(name, { code }, options);
    return { ...result, isError: result.isError === true, all: allText(result) };
  };
}

export async function codeHost({ plugins = [], ...options }: TestHostOptions = {}) {
  const { tools, ...seen } = fixtures();
  const host = await testHost({ code: true, ...options, plugins: [...tools, ...plugins] });
  return { host, run: runner(host), read: runner(host, 'run_read_only_code'), ...seen };
}
