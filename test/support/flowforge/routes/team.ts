import type { Model } from '../../../../plugins/flowforge/api/types.js';
import {
  type Handlers,
  newRow,
  one,
  patch,
  Refusal,
  remove,
  sliceOf,
  slugOf,
  type Workspace,
  where,
} from '../workspace.js';

type Task = Model<'Task'>;
type Assignees = Pick<Model<'TaskUpdate'>, 'assignee_user_id' | 'assignee_agent_id'>;

const COLUMNS = ['todo', 'in_progress', 'in_review', 'done', 'blocked', 'cancelled'] as const;

/** Agents, tasks, comments and notifications. */
export const teamRoutes = {
  listAgents(workspace, { query }) {
    const agents = where(workspace.agents, query).reverse();
    return { agents, total: agents.length };
  },
  createAgent({ agents }, { body }) {
    const agent: Model<'Agent'> = {
      ...newRow(),
      slug: slugOf(body.name, agents),
      avatar_url: null,
      description: null,
      status: 'idle',
      model: null,
      system_prompt: null,
      capabilities: {},
      config: {},
      stats: {},
      is_active: true,
      ...body,
    };
    agents.push(agent);
    return agent;
  },
  getAgent: ({ agents }, { path }) => one(agents, { id: path.agent_id }, 'Agent'),
  updateAgent: ({ agents }, { path, body }) => patch(one(agents, { id: path.agent_id }, 'Agent'), body),
  setAgentSkills: ({ agents }, { path, body }) => ({
    agent_id: one(agents, { id: path.agent_id }, 'Agent').id,
    enabled_skills: body,
    message: 'Skills updated',
  }),

  listTasks({ tasks }, { query: { limit, offset, ...filter } }) {
    const matches = where(tasks, { parent_task_id: null, ...filter }).reverse();
    return { tasks: sliceOf(matches, { limit, offset }), total: matches.length };
  },
  getTaskBoard({ tasks }, { query }) {
    const matches = where(tasks, { parent_task_id: null, ...query }).reverse();
    const columns = Object.fromEntries(COLUMNS.map((status) => [status, where(matches, { status })]));
    return { columns: columns as Model<'TaskBoard'>['columns'], total: matches.length };
  },
  createTask(workspace, { body }) {
    if (body.assignee_user_id && body.assignee_agent_id)
      throw new Refusal(400, 'Only one assignee is allowed');
    if (body.function_id) referredTo(workspace.functions, body.function_id);
    const highest = Math.max(0, ...workspace.tasks.map((task) => Number(task.identifier.slice(3))));
    const task: Task = {
      ...newRow(),
      identifier: `FF-${highest + 1}`,
      description: null,
      status: 'todo',
      priority: 'none',
      labels: [],
      created_by_user_id: null,
      parent_task_id: null,
      function_id: null,
      run_id: null,
      sub_tasks_count: 0,
      comments_count: 0,
      metadata: {},
      ...body,
      ...assignment(workspace, body),
    };
    workspace.tasks.push(task);
    return task;
  },
  getTask: ({ tasks }, { path }) => one(tasks, { id: path.task_id }, 'Task'),
  updateTask(workspace, { path, body }) {
    const task = one(workspace.tasks, { id: path.task_id }, 'Task');
    const isReassigned = body.assignee_user_id || body.assignee_agent_id;
    const assigned = assignment(workspace, isReassigned ? body : { ...task, ...body });
    return Object.assign(patch(task, body), assigned);
  },
  deleteTask({ tasks, comments }, { path }) {
    remove(tasks, one(tasks, { id: path.task_id }, 'Task'));
    for (const comment of where(comments, path)) remove(comments, comment);
    for (const child of where(tasks, { parent_task_id: path.task_id })) child.parent_task_id = null;
  },

  listComments(workspace, { query: { task_id, run_id, ...paging } }) {
    const target = task_id ? { task_id } : { run_id };
    checkTarget(workspace, target);
    const comments = sliceOf(where(workspace.comments, target), paging);
    return { comments, total: comments.length };
  },
  createComment(workspace, { body }) {
    checkTarget(workspace, body);
    const author = authorOf(workspace, body);
    const comment: Model<'Comment'> = {
      ...newRow(),
      task_id: null,
      run_id: null,
      author_user_id: null,
      author_agent_id: null,
      author_type: author.type,
      author,
      comment_type: 'comment',
      mentions: [],
      reactions: {},
      ...body,
    };
    workspace.comments.push(comment);
    return comment;
  },

  listNotifications({ notifications }, { query: { limit, offset, ...filter } }) {
    const matches = where(notifications, filter).reverse();
    const unread_count = where(notifications, { is_read: false, is_archived: false }).length;
    return { notifications: sliceOf(matches, { limit, offset }), total: matches.length, unread_count };
  },
  markNotificationRead({ notifications }, { path }) {
    one(notifications, { id: path.notification_id }, 'Notification').is_read = true;
    return { success: true };
  },
  markAllNotificationsRead({ notifications }) {
    for (const notification of notifications) notification.is_read = true;
    return { success: true };
  },
} satisfies Handlers;

/** A broken foreign key is a 500. */
function referredTo<Row extends { id: string }>(rows: Row[], id: string): Row {
  const row = rows.find((each) => each.id === id);
  if (!row) throw new Refusal(500, 'Internal server error');
  return row;
}

function assignment(workspace: Workspace, { assignee_user_id, assignee_agent_id }: Assignees) {
  const user = assignee_user_id ? referredTo([workspace.user], assignee_user_id) : null;
  const agent = assignee_agent_id && !user ? referredTo(workspace.agents, assignee_agent_id) : null;
  return {
    assignee_type: (user && ('user' as const)) ?? (agent && ('agent' as const)),
    assignee_user_id: user?.id ?? null,
    assignee_agent_id: agent?.id ?? null,
    assignee_user: user,
    assignee_agent: agent,
  };
}

function authorOf(
  workspace: Workspace,
  body: Model<'CommentCreate'>,
): NonNullable<Model<'Comment'>['author']> {
  if (body.author_user_id) return { type: 'user', ...referredTo([workspace.user], body.author_user_id) };
  if (!body.author_agent_id) return { type: 'system', name: 'System' };
  const { id, name, avatar_url } = referredTo(workspace.agents, body.author_agent_id);
  return { type: 'agent', id, name, avatar_url };
}

function checkTarget(workspace: Workspace, target: Pick<Model<'CommentCreate'>, 'task_id' | 'run_id'>): void {
  if (!target.task_id && !target.run_id) throw new Refusal(400, 'task_id or run_id is required');
  if (target.task_id) one(workspace.tasks, { id: target.task_id }, 'Task');
  if (target.run_id) one(workspace.runs, { id: target.run_id }, 'Run');
}
