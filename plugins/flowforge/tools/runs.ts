// Tools that read, cancel, retry and replay runs.
import { type Context, NotFoundError, Param, type Reply, Tool, z } from 'flowforge-mcp';
import { notFound } from '../api/errors.js';
import type { Model } from '../api/types.js';
import { ApiHandler, reads, writes } from '../handler.js';
import { NumberedList } from '../paging.js';
import { optional, optionalText, uuidOf } from '../params.js';
import { listOutput, listReply, recordOutput, rows } from '../results.js';
import { timeline } from '../timeline.js';

const runOutput = recordOutput('id', 'status');
const actionOutput = recordOutput('run_id', 'message');

export class OneRun extends ApiHandler {
  @Param(z.string(), uuidOf('the run'))
  run_id!: string;

  protected get path(): { run_id: string } {
    return { run_id: this.run_id };
  }

  protected read(ctx: Context): Promise<Model<'Run'>> {
    return this.api.get(ctx, '/api/v1/runs/{run_id}', { path: this.path });
  }
}

@Tool({
  name: 'flowforge_list_runs',
  title: 'List runs',
  description:
    'List runs, most recent first, to find failed or unfinished ones. `steps` is always empty here: ' +
    "flowforge_get_run has them. A run's function_id is its function's UUID `id`.",
  ...reads(),
  output: listOutput,
})
export class ListRuns extends NumberedList {
  @Param(optionalText, "Only runs of this function: its function_id, e.g. 'process-order', or its UUID.")
  function_id?: string;

  @Param(
    optional(z.enum(['pending', 'running', 'completed', 'failed', 'cancelled', 'paused'])),
    "Only this status: 'pending', 'running' (also while awaiting approval), 'paused' (sleeping or awaiting " +
      "an event), 'completed', 'failed' or 'cancelled'.",
  )
  status?: Model<'RunStatus'>;

  async run(ctx: Context): Promise<Reply> {
    const function_id = this.function_id ? await this.filterFor(ctx, this.function_id) : undefined;
    const { runs, total } = await this.api.get(ctx, '/api/v1/runs', {
      query: { function_id, status: this.status, ...this.paging },
    });
    return listReply(this.pageOf(runs, total));
  }

  /** FlowForge drops a filter that names no function, and answers with every run. */
  private async filterFor(ctx: Context, given: string): Promise<string> {
    try {
      await this.api.get(ctx, '/api/v1/functions/{function_id}', { path: { function_id: given } });
      return given;
    } catch (error) {
      if (!(error instanceof NotFoundError)) throw error;
    }
    const { functions } = await this.api.get(ctx, '/api/v1/functions', {});
    const match = rows(functions).find(
      ({ id, function_id }) => id === given.toLowerCase() || function_id === given,
    );
    if (match) return match.function_id;

    // A deleted function is in no list, but filtering by it still gives fewer runs than no filter. The total is counted
    // first, so that a run that starts in between cannot make an ignored filter look like a working one.
    const all = await this.count(ctx);
    if ((await this.count(ctx, given)) < all) return given;
    throw notFound(
      `No function with the ID ${JSON.stringify(given)} was found. See flowforge_list_functions.`,
    );
  }

  private async count(ctx: Context, function_id?: string): Promise<number> {
    return (await this.api.get(ctx, '/api/v1/runs', { query: { function_id, page_size: 1 } })).total;
  }
}

@Tool({
  name: 'flowforge_get_run',
  title: 'Get a run',
  description:
    "Get a run's status, input, output or error, and its steps, oldest first. Start here to see why a run " +
    'failed. To wait for it to end, use flowforge_wait_for_run instead of polling.',
  ...reads(),
  siblings: ['flowforge_wait_for_run'],
  output: runOutput,
  app: timeline,
})
export class GetRun extends OneRun {
  run(ctx: Context): Promise<Model<'Run'>> {
    return this.read(ctx);
  }
}

@Tool({
  name: 'flowforge_cancel_run',
  title: 'Cancel a run',
  description:
    'Cancel a pending, running or paused run; a finished one fails with 400. This cannot be undone, though ' +
    'flowforge_replay_run can start it afresh. Work in flight is not interrupted and may still overwrite ' +
    'the status.',
  ...writes({ destructive: true, idempotent: true }),
  output: actionOutput,
})
export class CancelRun extends OneRun {
  run(ctx: Context): Promise<Model<'RunAction'>> {
    return this.api.post(ctx, '/api/v1/runs/{run_id}/cancel', { path: this.path });
  }
}

const NOT_RETRYABLE =
  'Only a failed, running or pending run can be retried: check its status with flowforge_get_run, or use ' +
  'flowforge_replay_run.';

@Tool({
  name: 'flowforge_retry_run',
  title: 'Retry a run',
  description:
    'Queue a failed, running or pending run again under the same ID; its failed steps are lost. A worker ' +
    'function skips completed steps; an inline function starts over and may repeat tool calls. For a new ' +
    'run, or any other status, use flowforge_replay_run.',
  ...writes({ destructive: true, openWorld: true }),
  siblings: ['flowforge_replay_run'],
  output: actionOutput,
})
export class RetryRun extends OneRun {
  run(ctx: Context): Promise<Model<'RunAction'>> {
    return this.api.post(ctx, '/api/v1/runs/{run_id}/retry', {
      path: this.path,
      advice: { 400: NOT_RETRYABLE, 500: NOT_RETRYABLE },
    });
  }
}

@Tool({
  name: 'flowforge_replay_run',
  title: 'Replay a run',
  description:
    'Start a new run, with a new ID, from the input of a run in any status; the original is untouched. ' +
    'Every step and side effect happens again. To continue a failed run in place, use flowforge_retry_run.',
  ...writes({ openWorld: true }),
  siblings: ['flowforge_retry_run'],
  output: runOutput,
})
export class ReplayRun extends OneRun {
  run(ctx: Context): Promise<Model<'Run'>> {
    return this.api.post(ctx, '/api/v1/runs/{run_id}/replay', { path: this.path });
  }
}

@Tool({
  name: 'flowforge_get_run_steps',
  title: "Get a run's steps",
  description:
    'Get every step of a run, oldest first, with its status, input, output and error. An unknown run gives ' +
    'an empty list. For tool calls alone, use flowforge_get_run_tool_calls.',
  ...reads(),
  siblings: ['flowforge_get_run_tool_calls'],
  output: listOutput,
})
export class GetRunSteps extends OneRun {
  async run(ctx: Context): Promise<Reply> {
    // The steps route checks no key. Reading the run first proves that it belongs to the caller's workspace.
    if (this.api.hasKeyPerCaller) await this.read(ctx);
    const items = rows(await this.api.get(ctx, '/api/v1/runs/{run_id}/steps', { path: this.path }));
    return listReply({ items, total: items.length });
  }
}

@Tool({
  name: 'flowforge_get_run_tool_calls',
  title: "Get a run's tool calls",
  description:
    'Get the steps of a run that called a tool, oldest first, with arguments and results. It may be empty ' +
    'even so: a completed inline run lists its calls in output.tool_calls of flowforge_get_run. Use ' +
    'flowforge_get_run_steps for all steps; approval state is only in flowforge_list_approvals.',
  ...reads(),
  siblings: ['flowforge_get_run_steps'],
  output: listOutput,
})
export class GetRunToolCalls extends OneRun {
  async run(ctx: Context): Promise<Reply> {
    const answer = await this.api.get(ctx, '/api/v1/runs/{run_id}/tool-calls', { path: this.path });
    return listReply({ items: rows(answer.tool_calls), total: answer.total }, answer);
  }
}
