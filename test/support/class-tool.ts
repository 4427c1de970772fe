import { type Context, Param, type Schema, Tool, type ToolOptions } from 'flowforge-mcp';
import type { TestHostOptions } from 'flowforge-mcp/testing';
import { DESCRIPTION } from './shop.js';
import { testHost } from './test-host.js';

export { DESCRIPTION };

export const about = (name: string) => ({ name, description: DESCRIPTION });

type Run = (args: Record<string, unknown>, ctx: Context) => unknown;

/** A decorated class that by default answers with the arguments that it was given. */
export function classTool(
  params: Record<string, Schema> = {},
  run: Run = (args) => args,
  options: Partial<ToolOptions> = {},
) {
  @Tool({ ...about('probe'), ...options })
  class Probe {
    run(ctx: Context) {
      return run({ ...(this as object) }, ctx);
    }
  }
  for (const [name, schema] of Object.entries(params)) Param(schema, 'A value.')(Probe.prototype, name);
  return Probe;
}

/** A test host for such tools, whose parameters are not described. */
export function hostOf(plugins: TestHostOptions['plugins'], options: Partial<TestHostOptions> = {}) {
  return testHost({
    plugins,
    rules: { 'param-description': 'off', 'enum-values': 'off', 'similar-tools': 'off' },
    ...options,
  });
}
