// Tools for the tasks on FlowForge's board, which have nothing to do with MCP tasks.
import { type Context, Param, type Reply, Tool, z } from 'flowforge-mcp';
import type { Model } from '../api/types.js';
import { ApiHandler, reads, writes } from '../handler.js';
import { LIMIT, OffsetList } from '../paging.js';
import { defaulting, jsonObject, optional, optionalText, textList, uuidOf, wholeNumber } from '../params.js';
import { listOutput, listReply, recordOutput } from '../results.js';

const taskOutput = recordOutput('id', 'status');
const taskStatus = z.enum(['todo', 'in_progress', 'in_review', 'done', 'blocked', 'cancelled']);
const taskPriority = z.enum(['urgent', 'high', 'medium', 'low', 'none']);

const STATUSES = "'todo', 'in_progress', 'in_review', 'done', 'blocked' or 'cancelled'";
const PRIORITIES = "'urgent', 'high', 'medium', 'low' or 'none'";
const AGENTS_TASKS = uuidOf('the agent whose tasks to show');
const USERS_TASKS = uuidOf('the user whose tasks to show');
const DANGLING_ID = 'Check that each UUID you gave refers to something that exists.';

@Tool({
  name: 'flowforge_list_tasks',
  title: 'List tasks',
  description:
    'List top-level tasks, most recent first; sub-tasks appear only with parent_task_id. Ignore ' +
    'comments_count and sub_tasks_count, which are always 0. For all tasks grouped by status, use ' +
    'flowforge_get_task_board.',
  ...reads(),
  siblings: ['flowforge_get_task_board'],
  output: listOutput,
})
export class ListTasks extends OffsetList {
  @Param(optional(taskStatus), `Only this status: ${STATUSES}.`)
  status?: Model<'TaskStatus'>;

  @Param(optional(taskPriority), `Only this priority: ${PRIORITIES}.`)
  priority?: Model<'TaskPriority'>;

  @Param(optionalText, AGENTS_TASKS)
  assignee_agent_id?: string;

  @Param(optionalText, USERS_TASKS)
  assignee_user_id?: string;

  @Param(optionalText, uuidOf('the task whose sub-tasks to show'))
  parent_task_id?: string;

  @Param(wholeNumber(1, 200).default(20), LIMIT)
  limit!: number;

  async run(ctx: Context): Promise<Reply> {
    const { status, priority, assignee_agent_id, assignee_user_id, parent_task_id, limit, offset } = this;
    const { tasks, total } = await this.api.get(ctx, '/api/v1/tasks', {
      query: { status, priority, assignee_agent_id, assignee_user_id, parent_task_id, limit, offset },
    });
    const page = this.pageOf(tasks, total);
    return listReply(page, { items: tasks, total, has_more: page.next !== undefined });
  }
}

@Tool({
  name: 'flowforge_get_task_board',
  title: 'Get the task board',
  description:
    'Get every top-level task in six columns by status, most recent first in each. It is not paged: to ' +
    'filter or page a large workspace, use flowforge_list_tasks.',
  ...reads(),
  siblings: ['flowforge_list_tasks'],
  output: z.looseObject({ columns: jsonObject.nullish() }),
})
export class GetTaskBoard extends ApiHandler {
  @Param(optionalText, AGENTS_TASKS)
  assignee_agent_id?: string;

  @Param(optionalText, USERS_TASKS)
  assignee_user_id?: string;

  run(ctx: Context): Promise<Model<'TaskBoard'>> {
    const { assignee_agent_id, assignee_user_id } = this;
    return this.api.get(ctx, '/api/v1/tasks/board', { query: { assignee_agent_id, assignee_user_id } });
  }
}

class OneTask extends ApiHandler {
  @Param(z.string(), uuidOf('the task', "Its 'FF-12' identifier does not work."))
  task_id!: string;

  protected get path(): { task_id: string } {
    return { task_id: this.task_id };
  }
}

@Tool({
  name: 'flowforge_get_task',
  title: 'Get a task',
  description:
    'Get one task with its assignee and its linked function and run. comments_count and sub_tasks_count ' +
    'are always 0: use flowforge_list_comments, and flowforge_list_tasks with parent_task_id.',
  ...reads(),
  output: taskOutput,
})
export class GetTask extends OneTask {
  run(ctx: Context): Promise<Model<'Task'>> {
    return this.api.get(ctx, '/api/v1/tasks/{task_id}', { path: this.path });
  }
}

@Tool({
  name: 'flowforge_create_task',
  title: 'Create a task',
  description:
    "Add a task to the board in status 'todo', for one agent, one user or nobody. A task with both an agent " +
    "and a function may start a run of it, and becomes 'done' or 'blocked' when that run ends. To only run " +
    "a function, use flowforge_send_event. Other tools take the returned UUID `id`, not the 'FF-12' identifier.",
  ...writes({ openWorld: true }),
  output: taskOutput,
})
export class CreateTask extends ApiHandler {
  @Param(z.string(), "One line of up to 500 characters, e.g. 'Refund order 1042'.")
  title!: string;

  @Param(optionalText, 'What is to be done, and how to tell that it is.')
  description?: string;

  @Param(defaulting(taskPriority, 'none'), `${PRIORITIES}.`)
  priority!: Model<'TaskPriority'>;

  @Param(
    optionalText,
    uuidOf('the agent to assign, from flowforge_list_agents', 'Not with assignee_user_id.'),
  )
  assignee_agent_id?: string;

  @Param(optionalText, uuidOf('the user to assign', 'Not with assignee_agent_id.'))
  assignee_user_id?: string;

  @Param(
    optionalText,
    uuidOf('the function that does the work', 'This is its `id` field, not its function_id.'),
  )
  function_id?: string;

  @Param(textList.optional(), 'Free-form tags, e.g. ["billing"].')
  labels?: string[];

  run(ctx: Context): Promise<Model<'Task'>> {
    const { title, description, priority, assignee_agent_id, assignee_user_id, function_id, labels } = this;
    return this.api.post(ctx, '/api/v1/tasks', {
      body: { title, description, priority, assignee_agent_id, assignee_user_id, function_id, labels },
      advice: { 400: 'Give at most one assignee, and UUIDs for all IDs.', 500: DANGLING_ID },
    });
  }
}

@Tool({
  name: 'flowforge_update_task',
  title: 'Update a task',
  description:
    'Move, rename, reprioritise or reassign a task; omitted fields stay as they are. Setting one assignee ' +
    'clears the other. A task that then has both an agent and a function may start a run. Old values are lost.',
  ...writes({ destructive: true, openWorld: true }),
  output: taskOutput,
})
export class UpdateTask extends OneTask {
  @Param(optionalText, 'New title.')
  title?: string;

  @Param(optional(taskStatus), `${STATUSES}; any may follow any other.`)
  status?: Model<'TaskStatus'>;

  @Param(optional(taskPriority), `${PRIORITIES}.`)
  priority?: Model<'TaskPriority'>;

  @Param(optionalText, uuidOf('the agent to assign', 'Ignored when assignee_user_id is given.'))
  assignee_agent_id?: string;

  @Param(optionalText, uuidOf('the user to assign'))
  assignee_user_id?: string;

  run(ctx: Context): Promise<Model<'Task'>> {
    const { title, status, priority, assignee_agent_id, assignee_user_id } = this;
    return this.api.patch(ctx, '/api/v1/tasks/{task_id}', {
      path: this.path,
      body: { title, status, priority, assignee_agent_id, assignee_user_id },
      advice: { 500: DANGLING_ID },
    });
  }
}

@Tool({
  name: 'flowforge_delete_task',
  title: 'Delete a task',
  description:
    'Delete a task and its comments; its sub-tasks become top-level. This cannot be undone. To keep the ' +
    "history, set its status to 'cancelled' with flowforge_update_task instead.",
  ...writes({ destructive: true, idempotent: true }),
})
export class DeleteTask extends OneTask {
  async run(ctx: Context): Promise<string> {
    await this.api.delete(ctx, '/api/v1/tasks/{task_id}', { path: this.path });
    return `Task ${this.task_id} was deleted.`;
  }
}
