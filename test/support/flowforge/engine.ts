import { randomUUID } from 'node:crypto';
import type { Model } from '../../../plugins/flowforge/api/types.js';
import { now, one, type Workspace, where } from './workspace.js';

type Run = Model<'Run'>;
type Step = Model<'Step'>;

const SECONDS = { h: 3600, m: 60, s: 1, '': 1 };

/**
 * Moves each unfinished run on by one step. No model or worker is called: an inline function calls each of
 * its tools once, with the event's `data.arguments`, and a worker function fails once with the event's
 * `data.fail`, if there is one.
 */
export function advance(workspace: Workspace): void {
  for (const run of workspace.runs) {
    if (run.status === 'pending') Object.assign(run, { status: 'running', started_at: now() });
    else if (run.status === 'running') {
      const definition = one(workspace.functions, { id: run.function_id }, 'Function');
      if (definition.is_inline) advanceAgent(workspace, run, definition.tools_config ?? []);
      else advanceWorker(run);
    }
  }
}

export function end(run: Run, status: Run['status'], result: Partial<Run> = {}): void {
  Object.assign(run, { status, ended_at: now() }, result);
}

const failedBefore = new WeakSet<Run>();

function advanceWorker(run: Run): void {
  const { fail } = inputOf(run);
  if (run.steps.length === 0) addStep(run, { step_id: 'validate' });
  else if (fail && !failedBefore.has(run)) {
    failedBefore.add(run);
    const error = { type: 'StepError', message: fail };
    addStep(run, { step_id: 'process', status: 'failed', error });
    end(run, 'failed', { error });
  } else {
    addStep(run, { step_id: 'process' });
    end(run, 'completed', { output: { ok: true } });
  }
}

function advanceAgent(workspace: Workspace, run: Run, toolNames: string[]): void {
  const [waiting] = where(run.steps, { status: 'waiting' });
  const tool = workspace
    .live(workspace.tools)
    .find(({ name }) => toolNames.includes(name) && where(run.steps, { tool_name: name }).length === 0);

  if (!inputOf(run).prompt) end(run, 'failed', { error: { type: 'ValueError', message: 'No prompt given' } });
  else if (waiting) resume(workspace, waiting);
  else if (tool) callTool(workspace, run, tool);
  else {
    const tool_calls = run.steps.map((step) => ({ tool: step.tool_name, result: step.tool_output }));
    end(run, 'completed', { output: { output: 'Done.', tool_calls } });
  }
}

function callTool(workspace: Workspace, run: Run, tool: Model<'Tool'>): void {
  const call = { tool_name: tool.name, tool_call_id: `call_${run.steps.length + 1}` };
  const tool_input = inputOf(run).arguments ?? {};
  const step = addStep(run, { step_id: `tool-${tool.name}`, ...call, tool_input, tool_output: { ok: true } });
  if (!tool.requires_approval) return;

  const [, amount, unit] = /^(\d+)([hms]?)$/.exec(tool.approval_timeout ?? '') ?? [];
  if (!amount) {
    end(run, 'failed', { error: { type: 'ValueError', message: 'Unreadable approval_timeout' } });
    return;
  }
  Object.assign(step, { status: 'waiting', tool_output: null, ended_at: null });
  workspace.approvals.push({
    id: randomUUID(),
    run_id: run.id,
    step_id: step.id,
    ...call,
    tool_arguments: tool_input,
    status: 'pending',
    requested_at: now(),
    timeout_at: new Date(
      Date.now() + Number(amount) * SECONDS[unit as keyof typeof SECONDS] * 1000,
    ).toISOString(),
    resolved_at: null,
    resolved_by: null,
    rejection_reason: null,
    created_at: now(),
  });
}

function resume(workspace: Workspace, step: Step): void {
  const approval = one(workspace.approvals, { step_id: step.id }, 'Approval');
  if (approval.status === 'pending' && approval.timeout_at < now()) approval.status = 'timeout';
  if (approval.status === 'pending') return;
  Object.assign(step, {
    status: 'completed',
    ended_at: now(),
    tool_input: { ...approval.tool_arguments, ...workspace.modifications.get(approval.id) },
    tool_output: approval.status === 'approved' ? { ok: true } : { refused: approval.rejection_reason },
  });
}

function inputOf(run: Run): { prompt?: string; fail?: string; arguments?: Record<string, unknown> } {
  return (run.trigger_data as { event: { data: object } }).event.data;
}

function addStep(run: Run, fields: Partial<Step> & { step_id: string }): Step {
  const step: Step = {
    id: randomUUID(),
    step_type: 'run',
    status: 'completed',
    input: null,
    output: null,
    error: null,
    attempt: 1,
    max_attempts: run.max_attempts,
    tool_name: null,
    tool_call_id: null,
    tool_input: null,
    tool_output: null,
    agent_state: null,
    started_at: now(),
    ended_at: now(),
    created_at: now(),
    ...fields,
  };
  run.steps.push(step);
  return step;
}
