// Tools for hosts that a test kills. Each run leaves a line in a journal, since nothing else of it survives.
import { appendFileSync, existsSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { type Context, definePlugin, defineTool, z } from 'flowforge-mcp';

const input = z.object({
  folder: z.string(),
  label: z.string(),
  password: z.string().optional(),
  login: z.object({ password: z.string() }).optional(),
});

/** Ends once the file `go` is in the folder. */
async function work(
  { folder, label }: z.output<typeof input>,
  { signal, progress }: Context,
): Promise<string> {
  appendFileSync(join(folder, 'journal'), `${label}\n`);
  signal.addEventListener('abort', () => appendFileSync(join(folder, 'journal'), `${label} aborted\n`));
  progress(1, 2, 'Begun');
  while (!existsSync(join(folder, 'go'))) await sleep(50, undefined, { signal });
  return label;
}

const job = (name: string, idempotentHint: boolean, run: typeof work) =>
  defineTool({
    name,
    description: 'A job for the tests of tasks.',
    task: 'optional',
    annotations: { idempotentHint },
    input,
    run,
  });

export default definePlugin({
  name: 'jobs',
  tools: [
    job('once', false, work),
    job('repeatable', true, work),
    job('quick', false, async ({ label }) => label),
    job('with_header', true, (args, ctx) =>
      work({ ...args, label: `${args.label}${ctx.headers['x-key']?.length}` }, ctx),
    ),
    job('asking', false, async ({ label }, ctx) => `${label} ${await ctx.confirm('Sure?', { key: 'sure' })}`),
  ],
});
