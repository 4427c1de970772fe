// Tools for agent profiles, to which tasks are assigned.
import { type Context, Param, type Reply, Tool, z } from 'flowforge-mcp';
import type { Model } from '../api/types.js';
import { ApiHandler, reads, writes } from '../handler.js';
import { UnpagedList } from '../paging.js';
import { optional, optionalFlag, optionalText, uuidOf } from '../params.js';
import { listOutput, listReply, recordOutput } from '../results.js';

const agentOutput = recordOutput('id', 'status');
const agentStatus = optional(z.enum(['online', 'idle', 'busy', 'offline']));
// FlowForge answers a longer one with 500.
const modelName = optional(z.string().max(100));

@Tool({
  name: 'flowforge_list_agents',
  title: 'List agents',
  description:
    'List the agent profiles that tasks can be assigned to, most recent first. Use it to find an ' +
    'assignee_agent_id. Enabled skills are not included.',
  ...reads(),
  output: listOutput,
})
export class ListAgents extends UnpagedList {
  @Param(agentStatus, "Only this status: 'online', 'idle', 'busy' or 'offline'.")
  status?: Model<'AgentStatus'>;

  @Param(optionalFlag, 'Only active (true) or only inactive (false) agents. Both can be assigned tasks.')
  is_active?: boolean;

  async run(ctx: Context): Promise<Reply> {
    const { agents } = await this.api.get(ctx, '/api/v1/agents', {
      query: { status: this.status, is_active: this.is_active },
    });
    const page = this.slicePage(agents, this.limit);
    return listReply(page, { items: page.items, total: page.total, has_more: page.next !== undefined });
  }
}

export class OneAgent extends ApiHandler {
  @Param(z.string(), uuidOf('the agent'))
  agent_id!: string;

  protected get path(): { agent_id: string } {
    return { agent_id: this.agent_id };
  }
}

@Tool({
  name: 'flowforge_get_agent',
  title: 'Get an agent',
  description:
    "Get one agent profile's status, model and system prompt. Its enabled skills are not included, and " +
    '`stats` may always be empty. For its work, use flowforge_list_tasks.',
  ...reads(),
  output: agentOutput,
})
export class GetAgent extends OneAgent {
  run(ctx: Context): Promise<Model<'Agent'>> {
    return this.api.get(ctx, '/api/v1/agents/{agent_id}', { path: this.path });
  }
}

@Tool({
  name: 'flowforge_create_agent',
  title: 'Create an agent',
  description:
    'Create an agent profile that can be assigned tasks and author comments; it starts idle and active. Its ' +
    'model and prompt are not known to affect runs: for an agent that does work, use ' +
    'flowforge_create_inline_function.',
  ...writes(),
  output: agentOutput,
})
export class CreateAgent extends ApiHandler {
  @Param(z.string(), "Display name, e.g. 'Support triage'. A name in use makes a second agent.")
  name!: string;

  @Param(optionalText, 'What the agent is for.')
  description?: string;

  @Param(modelName, "Model to record on the profile, e.g. 'claude-sonnet-4-6'.")
  model?: string;

  @Param(optionalText, 'Instructions to record on the profile.')
  system_prompt?: string;

  run(ctx: Context): Promise<Model<'Agent'>> {
    const { name, description, model, system_prompt } = this;
    return this.api.post(ctx, '/api/v1/agents', { body: { name, description, model, system_prompt } });
  }
}

@Tool({
  name: 'flowforge_update_agent',
  title: 'Update an agent',
  description:
    'Change an agent profile; omitted fields stay as they are. Skills are set with ' +
    'flowforge_set_agent_skills, and what runs do with flowforge_update_function. Old values are lost.',
  ...writes({ destructive: true, idempotent: true }),
  output: agentOutput,
})
export class UpdateAgent extends OneAgent {
  @Param(optionalText, 'New display name. The slug stays.')
  name?: string;

  @Param(agentStatus, "'online', 'idle', 'busy' or 'offline'.")
  status?: Model<'AgentStatus'>;

  @Param(modelName, "New model, e.g. 'claude-sonnet-4-6'.")
  model?: string;

  @Param(optionalText, 'Replaces its instructions.')
  system_prompt?: string;

  @Param(optionalFlag, 'false marks it inactive, though tasks can still be assigned to it.')
  is_active?: boolean;

  run(ctx: Context): Promise<Model<'Agent'>> {
    const { name, status, model, system_prompt, is_active } = this;
    return this.api.patch(ctx, '/api/v1/agents/{agent_id}', {
      path: this.path,
      body: { name, status, model, system_prompt, is_active },
    });
  }
}
