import type { Sample } from '../../support/flowforge/sample.js';

const trigger = { name: 'Ship', trigger_type: 'event', trigger_value: 'order/paid' };

/** For each tool: arguments that succeed on the sample data, and part of the first block that comes back. */
export function goodCalls(sample: Sample) {
  const run = { run_id: sample.waitingRun };
  const task = { task_id: sample.task };
  const agent = { agent_id: sample.agent };
  const worker = { function_id: 'process-order' };
  const refund = { tool_name: 'issue_refund' };
  const skills = [sample.skill];
  const done = { success: true };
  return {
    send_event: [{ name: 'order/created', id: 'e1' }, { event_id: 'e1' }],
    list_events: [{ name: 'ticket/opened' }, [{ event_id: 'ticket-7' }]],
    get_event: [{ event_id: 'ticket-7' }, { name: 'ticket/opened' }],
    list_functions: [{}, [{ function_id: 'support-agent' }, worker]],
    get_function: [worker, { id: sample.worker }],
    create_function: [{ ...trigger, endpoint_url: 'https://example.com' }, { is_inline: false }],
    create_inline_function: [{ ...trigger, system_prompt: 'Ship it.', tools: [] }, { is_inline: true }],
    update_function: [{ ...worker, is_active: false }, { is_active: false }],
    delete_function: [worker, done],
    list_runs: [{ status: 'failed' }, [{ id: sample.failedRun }]],
    get_run: [run, { status: 'running' }],
    cancel_run: [run, done],
    retry_run: [{ run_id: sample.failedRun }, done],
    replay_run: [run, { status: 'pending' }],
    get_run_steps: [run, [{ status: 'waiting' }]],
    get_run_tool_calls: [run, { tool_calls: [refund], total: 1 }],
    wait_for_run: [run, { outcome: 'needs_approval' }],
    list_tools: [{ type: 'webhook' }, [{ name: 'issue_refund' }]],
    get_tool: [refund, { requires_approval: true }],
    create_tool: [{ name: 'add', description: 'Adds.', parameters: {} }, { tool_type: 'custom' }],
    update_tool: [{ ...refund, description: 'Pays back.' }, { description: 'Pays back.' }],
    delete_tool: [refund, done],
    list_approvals: [{}, [{ id: sample.approval }]],
    approve_tool_call: [{ approval_id: sample.approval }, done],
    reject_tool_call: [{ approval_id: sample.approval, reason: 'Too much.' }, done],
    list_agents: [{}, { items: [{ id: sample.agent }], total: 1, has_more: false }],
    get_agent: [agent, { name: 'Support triage' }],
    create_agent: [{ name: 'Billing' }, { status: 'idle' }],
    update_agent: [{ ...agent, status: 'busy' }, { status: 'busy' }],
    set_agent_skills: [{ ...agent, skill_ids: skills }, { enabled_skills: skills }],
    list_tasks: [{}, { items: [{ id: sample.task }], total: 1, has_more: false }],
    get_task_board: [{}, { columns: { todo: [{ id: sample.task }] } }],
    get_task: [task, { identifier: 'FF-1' }],
    create_task: [{ title: 'Restock' }, { identifier: 'FF-2' }],
    update_task: [{ ...task, status: 'done' }, { status: 'done' }],
    delete_task: [task, /was deleted\.$/],
    list_skills: [{}, { items: [{ id: sample.skill }], total: 1 }],
    search_marketplace: [{ query: 'review' }, { results: [{ repo: 'example/code-review' }], total: 1 }],
    preview_skill: [{ repo: 'example/code-review' }, { name: 'Code review' }],
    import_skill: [{ repo: 'example/code-review' }, { source: 'skills_sh' }],
    set_function_skills: [{ ...worker, skill_ids: skills }, { enabled_skills: skills }],
    list_comments: [task, { items: [task], total: 1 }],
    add_comment: [{ ...run, content: 'Looks fine.' }, run],
    list_notifications: [{}, { items: [{ id: sample.notification }], total: 1, unread_count: 1 }],
    mark_notifications_read: [{}, /marked as read\.$/],
    health_check: [{}, / healthy$/],
    get_stats: [{}, { runs: { total: 3, failed: 1 } }],
    get_usage: [{ days: 7 }, { summary: { total_requests: 0 } }],
    list_credentials: [{}, { credentials: [{ name: 'shop_key' }], total: 1 }],
    create_credential: [{ name: 'mail_key', value: 'a-long-secret' }, { credential_type: 'api_key' }],
    update_credential: [{ name: 'shop_key', value: 'rotated-secret' }, { value_prefix: 'rotated-...' }],
    delete_credential: [{ name: 'shop_key' }, done],
  } satisfies Record<string, [args: object, answer: object]>;
}

export type ToolName = keyof ReturnType<typeof goodCalls>;

export const toolNames = Object.keys(goodCalls({} as Sample)) as ToolName[];
