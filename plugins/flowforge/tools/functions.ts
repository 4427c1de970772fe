// Tools for functions, which are FlowForge's workflow definitions.
import { type Context, Param, type Reply, Tool, z } from 'flowforge-mcp';
import type { Model } from '../api/types.js';
import { reads, writes } from '../handler.js';
import { LIMIT, OffsetList } from '../paging.js';
import {
  type JsonObject,
  jsonObject,
  newId,
  optional,
  optionalFlag,
  optionalText,
  textList,
  wholeNumber,
} from '../params.js';
import { listOutput, listReply, recordOutput } from '../results.js';
import {
  changedAgentConfig,
  functionOutput,
  NewFunction,
  NO_SUCH_TOOL,
  newAgentConfig,
  OneFunction,
  triggerType,
} from './function-params.js';

@Tool({
  name: 'flowforge_list_functions',
  title: 'List functions',
  description:
    'List workflow functions with their triggers, most recent first; deleted ones are left out. Use it to ' +
    "find which event starts a function, or to match the UUID in a run or task to a function's `id`.",
  ...reads(),
  output: listOutput,
})
export class ListFunctions extends OffsetList {
  @Param(optional(triggerType), "Only this kind of trigger: 'event', 'cron' or 'webhook'.")
  trigger_type?: Model<'TriggerType'>;

  @Param(optionalFlag, 'Only active (true) or only inactive (false) functions.')
  is_active?: boolean;

  @Param(wholeNumber(1).default(20), LIMIT)
  limit!: number;

  async run(ctx: Context): Promise<Reply> {
    const { functions } = await this.api.get(ctx, '/api/v1/functions', {
      query: { trigger_type: this.trigger_type, is_active: this.is_active },
    });
    return listReply(this.slicePage(functions, this.limit));
  }
}

@Tool({
  name: 'flowforge_get_function',
  title: 'Get a function',
  description:
    "Get one function's trigger and config, with its worker URL or, if inline, its prompt, tools " +
    '(`tools_config`) and agent settings. Its enabled skills are not included.',
  ...reads(),
  output: functionOutput,
})
export class GetFunction extends OneFunction {
  run(ctx: Context): Promise<Model<'Function'>> {
    return this.api.get(ctx, '/api/v1/functions/{function_id}', this.target);
  }
}

@Tool({
  name: 'flowforge_create_function',
  title: 'Create a worker function',
  description:
    'Register a function whose code runs on your own worker, which FlowForge calls over HTTP. For an AI ' +
    'agent that needs no worker, use flowforge_create_inline_function. An existing `id` is overwritten ' +
    'without warning, even an inline or deleted function, and becomes active. The old definition is lost.',
  ...writes({ destructive: true }),
  siblings: ['flowforge_create_inline_function'],
  output: functionOutput,
})
export class CreateFunction extends NewFunction {
  @Param(
    z.string(),
    "Base URL of the worker, e.g. 'https://worker.example.com/flowforge'. FlowForge appends /invoke.",
  )
  endpoint_url!: string;

  @Param(
    optional(newId),
    "Becomes the function_id, without '/', e.g. 'process-order'. Default: a new UUID, so a repeated call makes a duplicate.",
  )
  id?: string;

  run(ctx: Context): Promise<Model<'Function'>> {
    return this.api.post(ctx, '/api/v1/functions', {
      body: { id: this.id ?? crypto.randomUUID(), ...this.definition, endpoint_url: this.endpoint_url },
    });
  }
}

@Tool({
  name: 'flowforge_create_inline_function',
  title: 'Create an inline agent function',
  description:
    'Create an AI agent function that FlowForge runs itself from a system prompt and tools, optionally ' +
    'delegating to sub-agents. For code on your own worker, use flowforge_create_function. Start it with ' +
    'flowforge_send_event, giving the request in data.prompt. An `id` in use fails with 409; that of a ' +
    'deleted function revives it with this definition.',
  ...writes(),
  siblings: ['flowforge_create_function'],
  output: functionOutput,
})
export class CreateInlineFunction extends NewFunction {
  @Param(
    optional(newId),
    "Becomes the function_id, without '/', e.g. 'triage-ticket'. Default: 'fn-' and 8 random hex digits.",
  )
  id?: string;

  @Param(z.string(), "The agent's standing instructions: its role, its limits and when to use each tool.")
  system_prompt!: string;

  @Param(
    textList,
    'Names of existing tools it may call, e.g. ["web_search"], or []. See flowforge_list_tools.',
  )
  tools!: string[];

  @Param(newAgentConfig.optional(), 'Model, limits and sub-agents.')
  agent_config?: Model<'AgentConfig'>;

  run(ctx: Context): Promise<Model<'Function'>> {
    return this.api.post(ctx, '/api/v1/functions/inline', {
      body: {
        id: this.id ?? `fn-${crypto.randomUUID().slice(0, 8)}`,
        ...this.definition,
        system_prompt: this.system_prompt,
        tools: this.tools,
        agent_config: this.agent_config,
      },
      advice: { 400: NO_SUCH_TOOL, 409: 'Change it with flowforge_update_function, or choose another id.' },
    });
  }
}

@Tool({
  name: 'flowforge_update_function',
  title: 'Update a function',
  description:
    'Change a function, or switch it off with is_active; omitted fields stay as they are. The trigger ' +
    'cannot be changed here. Worker functions ignore system_prompt, tools and agent_config. Old values are lost.',
  ...writes({ destructive: true, idempotent: true }),
  output: functionOutput,
})
export class UpdateFunction extends OneFunction {
  @Param(optional(z.string().max(255)), 'New display name.')
  name?: string;

  @Param(
    optionalText,
    "New base URL of the worker, e.g. 'https://worker.example.com/flowforge'. Stored but unused if inline.",
  )
  endpoint_url?: string;

  @Param(optionalText, "Replaces the agent's instructions.")
  system_prompt?: string;

  @Param(textList.optional(), 'Replaces the whole list of tool names.')
  tools?: string[];

  @Param(
    changedAgentConfig.optional(),
    'Merged into the stored agent settings at top level, so sub_agents replaces all sub-agents.',
  )
  agent_config?: Model<'AgentConfig'>;

  @Param(jsonObject.optional(), 'Merged into the stored run settings at top level, e.g. {"retries": 5}.')
  config?: JsonObject;

  @Param(optionalFlag, 'false stops events from starting it.')
  is_active?: boolean;

  run(ctx: Context): Promise<Model<'Function'>> {
    const { name, endpoint_url, system_prompt, tools, agent_config, config, is_active } = this;
    return this.api.patch(ctx, '/api/v1/functions/{function_id}', {
      ...this.target,
      body: { name, endpoint_url, system_prompt, tools, agent_config, config, is_active },
    });
  }
}

@Tool({
  name: 'flowforge_delete_function',
  title: 'Delete a function',
  description:
    'Soft-delete a function: it no longer starts, and its runs are preserved. Its definition cannot be ' +
    'read back; creating the same id again revives it with the new one. To only switch it off, use ' +
    'flowforge_update_function.',
  ...writes({ destructive: true, idempotent: true }),
  output: recordOutput('message'),
})
export class DeleteFunction extends OneFunction {
  run(ctx: Context): Promise<Model<'Deleted'>> {
    return this.api.delete(ctx, '/api/v1/functions/{function_id}', this.target);
  }
}
