// Runs, functions, skills and the task board as `flowforge://` resources.
import { type Context, Param, Resource, z } from 'flowforge-mcp';
import { notFound } from './api/errors.js';
import type { Model } from './api/types.js';
import { functionIds, runIds, skillIds } from './completions.js';
import { ApiHandler, READ_SCOPES } from './handler.js';
import { uuidOf } from './params.js';
import { rows } from './results.js';
import { FUNCTION_ID } from './tools/function-params.js';

const readableJson = { mimeType: 'application/json', scopes: READ_SCOPES };

@Resource({
  uri: 'flowforge://runs/{run_id}',
  name: 'flowforge_run',
  title: 'Run',
  description: "A run's status, input, output or error, and steps.",
  ...readableJson,
})
export class RunResource extends ApiHandler {
  @Param(z.string(), uuidOf('the run'), { complete: runIds() })
  run_id!: string;

  run(ctx: Context): Promise<Model<'Run'>> {
    return this.api.get(ctx, '/api/v1/runs/{run_id}', { path: { run_id: this.run_id } });
  }
}

@Resource({
  uri: 'flowforge://functions/{function_id}',
  name: 'flowforge_function',
  title: 'Function',
  description: "A function's trigger and definition.",
  ...readableJson,
})
export class FunctionResource extends ApiHandler {
  @Param(z.string(), FUNCTION_ID, { complete: functionIds })
  function_id!: string;

  run(ctx: Context): Promise<Model<'Function'>> {
    return this.api.get(ctx, '/api/v1/functions/{function_id}', { path: { function_id: this.function_id } });
  }
}

@Resource({
  uri: 'flowforge://tasks/board',
  name: 'flowforge_task_board',
  title: 'Task board',
  description: 'Every top-level task, in columns by status.',
  ...readableJson,
})
export class TaskBoardResource extends ApiHandler {
  run(ctx: Context): Promise<Model<'TaskBoard'>> {
    return this.api.get(ctx, '/api/v1/tasks/board', {});
  }
}

@Resource({
  uri: 'flowforge://skills/{skill_id}',
  name: 'flowforge_skill',
  title: 'Skill',
  description: 'A workspace or built-in skill, with its full instructions.',
  ...readableJson,
})
export class SkillResource extends ApiHandler {
  @Param(z.string(), uuidOf('the skill'), { complete: skillIds })
  skill_id!: string;

  // The API's description has no route for one skill.
  async run(ctx: Context): Promise<Model<'Skill'>> {
    const { skills } = await this.api.get(ctx, '/api/v1/skills', {});
    const skill = rows(skills).find(({ id }) => id === this.skill_id.toLowerCase());
    if (!skill) throw notFound(`No skill has the ID ${JSON.stringify(this.skill_id)}.`);
    return skill;
  }
}
