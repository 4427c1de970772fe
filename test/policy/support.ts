import { type Call, z } from 'flowforge-mcp';
import type { TestHostOptions } from 'flowforge-mcp/testing';
import { guard } from '../support/hooks.js';
import { testHost, tool } from '../support/test-host.js';

export type Policies = NonNullable<TestHostOptions['policies']>;

export const READ_ONLY = { annotations: { readOnlyHint: true } };

export const withOwner = (name: string, more = {}) =>
  tool(name, {
    input: z.object({ owner: z.string().optional().describe('The owner, e.g. acme.') }),
    ...more,
  });

/** Takes any arguments. */
export const anything = tool('anything', { input: { type: 'object', additionalProperties: true } });

/** A host with these policies, and the lines of its audit. */
export async function policyHost(
  policies: Policies,
  { plugins = [anything], ...options }: TestHostOptions = {},
) {
  const lines: Record<string, unknown>[] = [];
  const audit = guard('audit', (line: Record<string, unknown>) => lines.push(line), 'lines');
  return Object.assign(await testHost({ ...options, policies, plugins: [...plugins, audit] }), { lines });
}

export const beforeCall = (run: (call: Call) => unknown) => guard('beforeCall', run);
