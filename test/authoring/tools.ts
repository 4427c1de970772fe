import { type Context, Param, type Schema, Tool, type ToolOptions } from 'flowforge-mcp';
import { createTestHost, type TestHostOptions } from 'flowforge-mcp/testing';
import { onTestFinished } from 'vitest';

export const DESCRIPTION =
  'Does one small thing, so that a test can watch what the host makes of it. It changes nothing.';

export const about = (name: string) => ({ name, description: DESCRIPTION });

type Run = (args: Record<string, unknown>, ctx: Context) => unknown;

/** A tool that by default answers with the arguments that it was given. */
export function tool(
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

/** A silent host that is closed after the test. */
export async function hostOf(plugins: TestHostOptions['plugins'], options: Partial<TestHostOptions> = {}) {
  const host = await createTestHost({
    plugins,
    log: { level: 'silent' },
    rules: { 'param-description': 'off', 'enum-values': 'off', 'similar-tools': 'off' },
    ...options,
  });
  onTestFinished(() => host.close());
  return host;
}
