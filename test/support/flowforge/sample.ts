import { randomUUID } from 'node:crypto';
import { advance } from './engine.js';
import { definitionRoutes } from './routes/definitions.js';
import { runRoutes } from './routes/runs.js';
import { skillRoutes } from './routes/skills.js';
import { teamRoutes } from './routes/team.js';
import { now, one, type Workspace } from './workspace.js';

/** The UUIDs of the sample rows. */
export type Sample = Record<
  | 'worker'
  | 'inline'
  | 'completedRun'
  | 'failedRun'
  | 'waitingRun'
  | 'approval'
  | 'agent'
  | 'user'
  | 'task'
  | 'skill'
  | 'notification',
  string
>;

/**
 * A small shop: the worker function `process-order` with a completed and a failed run, and the inline
 * function `support-agent`, whose run waits for the approval of `issue_refund`.
 */
export function addSample(workspace: Workspace): Sample {
  const input = <const Body>(body: Body) => ({ path: undefined, query: {} as never, body });
  const send = (id: string, name: string, data: Record<string, unknown>) =>
    String(runRoutes.sendEvent(workspace, input({ id, name, data })).run_id);

  definitionRoutes.createCredential(workspace, input({ name: 'shop_key', value: 'sample-shop-secret' }));
  definitionRoutes.createTool(
    workspace,
    input({
      name: 'issue_refund',
      description: 'Refunds an order.',
      tool_type: 'webhook',
      webhook_url: 'https://shop.example.com/refunds',
      webhook_headers: { Authorization: 'Bearer {{credential:shop_key}}' },
      requires_approval: true,
      approval_timeout: '24h',
    }),
  );
  const worker = definitionRoutes.createFunction(
    workspace,
    input({
      id: 'process-order',
      name: 'Process order',
      trigger: { type: 'event', value: 'order/created' },
      endpoint_url: 'https://worker.example.com',
    }),
  );
  const inline = definitionRoutes.createInlineFunction(
    workspace,
    input({
      id: 'support-agent',
      name: 'Support agent',
      trigger: { type: 'event', value: 'ticket/opened' },
      system_prompt: 'Resolve the ticket.',
      tools: ['issue_refund'],
    }),
  );

  const completedRun = send('order-1041', 'order/created', { order: 1041 });
  const failedRun = send('order-1042', 'order/created', {
    order: 1042,
    fail: 'The payment service timed out',
  });
  const waitingRun = send('ticket-7', 'ticket/opened', {
    prompt: 'Order 1040 arrived broken.',
    arguments: { order: 1040, amount: 80 },
  });
  for (let step = 0; step < 3; step++) advance(workspace);

  const agent = teamRoutes.createAgent(workspace, input({ name: 'Support triage' }));
  const task = teamRoutes.createTask(
    workspace,
    input({ title: 'Find out why order 1042 failed', priority: 'high', assignee_agent_id: agent.id }),
  );
  teamRoutes.createComment(workspace, input({ task_id: task.id, content: 'A retry may be enough.' }));
  const skill = skillRoutes.importSkill(workspace, input({ repo: 'example/refunds', category: 'support' }));
  const notification = randomUUID();
  workspace.notifications.push({
    id: notification,
    notification_type: 'run_failed',
    title: 'Process order failed',
    body: null,
    resource_type: 'run',
    resource_id: failedRun,
    data: {},
    is_read: false,
    is_archived: false,
    created_at: now(),
  });

  return {
    worker: worker.id,
    inline: inline.id,
    completedRun,
    failedRun,
    waitingRun,
    approval: one(workspace.approvals, { run_id: waitingRun }, 'Approval').id,
    agent: agent.id,
    user: workspace.user.id,
    task: task.id,
    skill: skill.id,
    notification,
  };
}
