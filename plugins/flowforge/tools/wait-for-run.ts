// The tool that waits until a run ends or needs an approval.
import { setTimeout as sleep } from 'node:timers/promises';
import { type Context, Param, Tool, z } from 'flowforge-mcp';
import type { Model } from '../api/types.js';
import { reads } from '../handler.js';
import { jsonObject } from '../params.js';
import { rows } from '../results.js';
import { timeline } from '../timeline.js';
import { OneRun } from './runs.js';

const MAX_WAIT_SECONDS = 600;
const FIRST_PAUSE_MS = 250;
const MAX_PAUSE_MS = 2000;
const ENDED = new Set(['completed', 'failed', 'cancelled']);

interface WaitResult {
  readonly outcome: 'ended' | 'needs_approval' | 'timed_out';
  readonly run: Model<'Run'>;
  readonly approvals: Model<'Approval'>[];
}

@Tool({
  name: 'flowforge_wait_for_run',
  title: 'Wait for a run',
  description:
    "Wait until a run ends or needs an approval, and return it with an `outcome`. 'ended': see run.status. " +
    "'needs_approval': the pending `approvals` must be decided first. 'timed_out': the run goes on, so call " +
    'again. For its state right now, use flowforge_get_run.',
  ...reads(),
  siblings: ['flowforge_get_run'],
  output: z.looseObject({ outcome: z.string(), run: jsonObject, approvals: z.array(jsonObject) }),
  app: timeline,
  task: 'optional',
  // The last poll, which is two requests, may start just as the wait runs out.
  timeoutMs: (MAX_WAIT_SECONDS + 60) * 1000,
})
export class WaitForRun extends OneRun {
  @Param(
    z.number().min(0).max(MAX_WAIT_SECONDS).default(30),
    'Longest wait in seconds. Many clients give up on a call after 60.',
  )
  timeout_seconds!: number;

  // Polls, because the run stream says nothing on a cancel and can miss a run's end.
  async run(ctx: Context): Promise<WaitResult> {
    const start = performance.now();
    for (let pause = FIRST_PAUSE_MS; ; pause = Math.min(pause * 1.5, MAX_PAUSE_MS)) {
      const run = await this.read(ctx);
      if (ENDED.has(run.status)) return { outcome: 'ended', run, approvals: [] };

      const { approvals } = await this.api.get(ctx, '/api/v1/approvals', {
        query: { run_id: this.run_id, status: 'pending' },
      });
      if (rows(approvals).length > 0) return { outcome: 'needs_approval', run, approvals };

      const waited = performance.now() - start;
      const left = this.timeout_seconds * 1000 - waited;
      if (left <= 0) return { outcome: 'timed_out', run, approvals };
      ctx.progress(Math.round(waited) / 1000, this.timeout_seconds, `The run is ${run.status}.`);
      await sleep(Math.min(pause, left), undefined, { signal: ctx.signal });
    }
  }
}
