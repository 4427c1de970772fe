import { randomUUID } from 'node:crypto';
import type { Model } from '../../../../plugins/flowforge/api/types.js';
import { end } from '../engine.js';
import { type Handlers, now, one, pageOf, Refusal, type Workspace, where } from '../workspace.js';

type Run = Model<'Run'>;

/** Events, the runs that they start, and those runs' approvals. */
export const runRoutes = {
  sendEvent(workspace, { body: { id, name, data = {} } }) {
    if (id && where(workspace.events, { event_id: id }).length > 0) {
      throw new Refusal(409, `Event '${id}' already exists`);
    }
    const matches = where(workspace.functions, {
      trigger_type: 'event',
      trigger_value: name,
      is_active: true,
    });
    if (matches.length > 1) throw new Refusal(500, 'Internal server error');
    const event = {
      id: randomUUID(),
      event_id: id || randomUUID(),
      name,
      data,
      timestamp: now(),
      received_at: now(),
      user_id: null,
      processed: true,
      run_id: null,
    };
    workspace.events.push(event);
    const [match] = matches;
    if (!match) return event;
    const run = start(workspace, {
      function_id: match.id,
      event_id: event.id,
      trigger_data: { event: { id: event.event_id, name, data, timestamp: event.timestamp } },
      max_attempts: Number(match.config.retries ?? 3) + 1,
    });
    return { ...event, run_id: run.id };
  },
  listEvents(workspace, { query }) {
    const [events, paging] = pageOf(where(workspace.events, { name: query.name }).reverse(), query);
    return { events, ...paging };
  },
  getEvent: (workspace, { path }) => one(workspace.events, path, 'Event'),

  listRuns(workspace, { query }) {
    const function_id = workspace.functions.find((each) => each.function_id === query.function_id)?.id;
    const [runs, paging] = pageOf(
      where(workspace.runs, { function_id, status: query.status }).reverse(),
      query,
    );
    return { runs: runs.map((run) => ({ ...run, steps: [] })), ...paging };
  },
  getRun: (workspace, { path }) => runAt(workspace, path),
  cancelRun(workspace, { path }) {
    const run = runAt(workspace, path);
    if (!['pending', 'running', 'paused'].includes(run.status)) {
      throw new Refusal(400, `Cannot cancel a ${run.status} run`);
    }
    end(run, 'cancelled');
    return { success: true, message: 'Run cancelled', run_id: run.id };
  },
  retryRun(workspace, { path }) {
    const run = runAt(workspace, path);
    if (!['failed', 'running', 'pending'].includes(run.status))
      throw new Refusal(500, 'Internal server error');
    const steps = run.steps.filter((step) => step.status !== 'failed');
    Object.assign(run, { status: 'pending', attempt: 1, error: null, ended_at: null, steps });
    return { success: true, message: 'Run queued', run_id: run.id };
  },
  replayRun: (workspace, { path }) => start(workspace, runAt(workspace, path)),
  getRunSteps: (workspace, { path }) => where(workspace.runs, { id: path.run_id })[0]?.steps ?? [],
  getRunToolCalls(workspace, { path }) {
    const tool_calls = runAt(workspace, path)
      .steps.filter((step) => step.tool_name)
      .map(({ id, tool_name, tool_call_id, tool_input, tool_output, status, started_at, ended_at }) => {
        const call = {
          step_id: id,
          tool_name,
          tool_call_id,
          tool_input,
          tool_output,
          status,
          started_at,
          ended_at,
        };
        return call as Model<'ToolCall'>;
      });
    return { tool_calls, total: tool_calls.length };
  },

  listApprovals(workspace, { query }) {
    const all = where(workspace.approvals, { run_id: query.run_id }).reverse();
    const [approvals, paging] = pageOf(where(all, { status: query.status }), query);
    return { approvals, ...paging, total: all.length };
  },
  approveToolCall(workspace, { path, body }) {
    const answer = decide(workspace, path.approval_id, { status: 'approved' });
    workspace.modifications.set(path.approval_id, body.modified_arguments ?? {});
    return answer;
  },
  rejectToolCall: (workspace, { path, body }) =>
    decide(workspace, path.approval_id, { status: 'rejected', rejection_reason: body.reason }),
} satisfies Handlers;

function runAt(workspace: Workspace, path: { run_id: string }): Run {
  return one(workspace.runs, { id: path.run_id }, 'Run');
}

function start(
  workspace: Workspace,
  input: Pick<Run, 'function_id' | 'event_id' | 'trigger_data' | 'max_attempts'>,
): Run {
  const run: Run = {
    ...input,
    id: randomUUID(),
    status: 'pending',
    trigger_type: 'event',
    attempt: 1,
    output: null,
    error: null,
    started_at: null,
    ended_at: null,
    created_at: now(),
    steps: [],
  };
  workspace.runs.push(run);
  return run;
}

function decide(
  workspace: Workspace,
  id: string,
  decision: Partial<Model<'Approval'>>,
): Model<'ApprovalAction'> {
  const approval = one(workspace.approvals, { id }, 'Approval');
  if (approval.status !== 'pending') throw new Refusal(500, 'Internal server error');
  if (approval.timeout_at < now()) {
    approval.status = 'timeout';
    throw new Refusal(400, 'Approval has timed out');
  }
  Object.assign(approval, decision, { resolved_at: now() });
  return { success: true, message: `Tool call ${decision.status}`, approval_id: id };
}
