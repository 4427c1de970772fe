// Tools that manage FlowForge's own "tools": the code and webhooks that its inline agents can call.
import { type Context, isSecretName, Param, type Reply, Tool, z } from 'flowforge-mcp';
import { HIDDEN } from '../api/client.js';
import { failure } from '../api/errors.js';
import type { Model } from '../api/types.js';
import { ApiHandler, reads, writes } from '../handler.js';
import { LIMIT, OffsetList } from '../paging.js';
import {
  defaulting,
  type JsonObject,
  jsonObject,
  newId,
  optional,
  optionalFlag,
  optionalText,
  wholeNumber,
} from '../params.js';
import { listOutput, listReply, recordOutput, rows } from '../results.js';

const DURATION = /^\d+[hms]?$/;
const PLACEHOLDER = /\{\{(credential|env):[^}]+\}\}/;

const TOOL_NAME = "The tool's name, e.g. 'issue_refund'.";
const TYPE_ALIAS = 'Old name of tool_type; ignored when that is given.';
const NEEDS_TIMEOUT =
  "requires_approval needs an approval_timeout such as '1h', or the run crashes when the tool is called. " +
  'Nothing was changed.';

const toolOutput = recordOutput('name', 'tool_type');
const toolType = z.enum(['custom', 'webhook', 'builtin']);
const webhookMethod = z.enum(['GET', 'POST', 'PUT', 'PATCH', 'DELETE']);
const approvalTimeout = optional(
  z.string().regex(DURATION, "Expected a whole number with h, m or s, such as '48h', or bare seconds."),
);
const webhookHeaders = z
  .record(
    z.string(),
    z
      .string()
      .refine((value) => !value.includes(HIDDEN), 'Give the real value, or better {{credential:name}}.'),
  )
  .optional();

@Tool({
  name: 'flowforge_list_tools',
  title: "List agents' tools",
  description:
    "List the tools that inline functions can call: built-ins first, then the workspace's, each sorted by " +
    "name. Use it to find the names for a function's `tools`.",
  ...reads(),
  output: listOutput,
})
export class ListTools extends OffsetList {
  @Param(optionalText, "Only tools with this tool_type: 'custom', 'webhook' or 'builtin'.")
  type?: string;

  @Param(optionalFlag, 'Only active (true) or only inactive (false) tools.')
  is_active?: boolean;

  @Param(wholeNumber(1).default(20), LIMIT)
  limit!: number;

  async run(ctx: Context): Promise<Reply> {
    const { tools } = await this.api.get(ctx, '/api/v1/tools', { query: { is_active: this.is_active } });
    const matches = rows(tools).filter((tool) => !this.type || tool.tool_type === this.type);
    return listReply(this.slicePage(matches.map(withoutSecrets), this.limit));
  }
}

class OneTool extends ApiHandler {
  @Param(z.string(), TOOL_NAME)
  tool_name!: string;

  protected get path(): { tool_name: string } {
    return { tool_name: this.tool_name };
  }

  protected read(ctx: Context): Promise<Model<'Tool'>> {
    return this.api.get(ctx, '/api/v1/tools/{tool_name}', { path: this.path });
  }
}

@Tool({
  name: 'flowforge_get_tool',
  title: "Get an agents' tool",
  description:
    "Get a built-in or workspace tool's parameter schema, code or webhook, and approval settings. A secret " +
    `written straight into a webhook header shows as ${HIDDEN}.`,
  ...reads(),
  output: toolOutput,
})
export class GetTool extends OneTool {
  async run(ctx: Context): Promise<Model<'Tool'>> {
    return withoutSecrets(await this.read(ctx));
  }
}

@Tool({
  name: 'flowforge_create_tool',
  title: 'Create a tool for agents',
  description:
    'Create a tool that inline functions can call once they list it in `tools`. It calls webhook_url if that ' +
    'is set, and otherwise runs `code`. In the URL and headers, {{credential:name}} is filled in from ' +
    "flowforge_create_credential and {{env:VAR}} from the server's environment: never write a secret there. " +
    'A name in use fails with 409 (see flowforge_update_tool); that of a deleted tool revives it with this ' +
    'definition.',
  ...writes(),
  output: toolOutput,
})
export class CreateTool extends ApiHandler {
  @Param(
    newId,
    "Name that agents call it by, without '/', e.g. 'issue_refund'. It cannot be changed, or be a built-in's.",
  )
  name!: string;

  @Param(z.string(), 'Tells the agent what the tool does and when to call it.')
  description!: string;

  @Param(
    jsonObject,
    'JSON Schema of its arguments, e.g. {"type": "object", "properties": {"order": {"type": "string"}}}.',
  )
  parameters!: JsonObject;

  // The default is listed here but applied in `run`, so that the alias `type` can take effect first.
  @Param(
    optional(toolType.meta({ default: 'custom' })),
    "Only a label: 'custom' for code, 'webhook' for an HTTP call. 'builtin' links to no platform tool.",
  )
  tool_type?: Model<'ToolType'>;

  @Param(optionalText, 'Python source that defines `execute`. Ignored when webhook_url is set.')
  code?: string;

  @Param(optionalText, "URL to call, e.g. 'https://{{env:SHOP_HOST}}/refunds'.")
  webhook_url?: string;

  @Param(defaulting(webhookMethod, 'POST'), 'GET, POST, PUT, PATCH or DELETE. Ignored without webhook_url.')
  webhook_method!: Model<'WebhookMethod'>;

  @Param(webhookHeaders, 'Headers to send, e.g. {"Authorization": "Bearer {{credential:shop_key}}"}.')
  webhook_headers?: Record<string, string>;

  @Param(optionalFlag, "true makes each call wait for a person's approval, and needs approval_timeout.")
  requires_approval?: boolean;

  @Param(
    approvalTimeout,
    "How long an approval may wait: a whole number with h, m or s, e.g. '48h', or bare seconds. It then " +
      "becomes 'timeout' and the agent continues without the call.",
  )
  approval_timeout?: string;

  @Param(optionalText, TYPE_ALIAS)
  type?: string;

  async run(ctx: Context): Promise<Model<'Tool'>> {
    if (this.requires_approval && !this.approval_timeout) throw failure(NEEDS_TIMEOUT);
    const tool = await this.api.post(ctx, '/api/v1/tools', {
      body: {
        ...settingsOf(this),
        name: this.name,
        description: this.description,
        tool_type: typeOf(this) ?? 'custom',
      },
      advice: { 409: 'Choose another name, or change a workspace tool with flowforge_update_tool.' },
    });
    return withoutSecrets(tool);
  }
}

@Tool({
  name: 'flowforge_update_tool',
  title: "Update an agents' tool",
  description:
    'Change a workspace tool for every function that lists it; built-ins fail with 403. Each field given ' +
    'replaces the stored one whole, and the rest stay. Old values are lost. flowforge_create_tool explains ' +
    'the placeholders.',
  ...writes({ destructive: true, idempotent: true }),
  output: toolOutput,
})
export class UpdateTool extends OneTool {
  @Param(optionalText, 'What the agent is told about the tool.')
  description?: string;

  @Param(jsonObject.optional(), 'JSON Schema of its arguments.')
  parameters?: JsonObject;

  @Param(optional(toolType), "Only a label: 'custom', 'webhook' or 'builtin'.")
  tool_type?: Model<'ToolType'>;

  @Param(optionalText, 'Python source that defines `execute`. Ignored while the tool has a webhook_url.')
  code?: string;

  @Param(
    optionalText,
    "URL to call instead of running code, e.g. 'https://{{env:SHOP_HOST}}/refunds'. To go back to code, delete the tool and create it again.",
  )
  webhook_url?: string;

  @Param(optional(webhookMethod), 'GET, POST, PUT, PATCH or DELETE.')
  webhook_method?: Model<'WebhookMethod'>;

  @Param(webhookHeaders, 'All the headers to send, e.g. {"Authorization": "Bearer {{credential:shop_key}}"}.')
  webhook_headers?: Record<string, string>;

  @Param(optionalFlag, "true makes each call wait for a person's approval, and needs an approval_timeout.")
  requires_approval?: boolean;

  @Param(
    approvalTimeout,
    "How long an approval may wait: a whole number with h, m or s, e.g. '48h', or seconds.",
  )
  approval_timeout?: string;

  @Param(optionalFlag, 'false switches the tool off and keeps its definition.')
  is_active?: boolean;

  @Param(optionalText, TYPE_ALIAS)
  type?: string;

  async run(ctx: Context): Promise<Model<'Tool'>> {
    if (this.requires_approval && !this.approval_timeout) {
      const stored = await this.read(ctx);
      if (!DURATION.test(stored.approval_timeout ?? '')) throw failure(NEEDS_TIMEOUT);
    }
    const tool = await this.api.patch(ctx, '/api/v1/tools/{tool_name}', {
      path: this.path,
      body: {
        ...settingsOf(this),
        description: this.description,
        tool_type: typeOf(this),
        is_active: this.is_active,
      },
    });
    return withoutSecrets(tool);
  }
}

@Tool({
  name: 'flowforge_delete_tool',
  title: "Delete an agents' tool",
  description:
    'Soft-delete a workspace tool; built-ins fail with 403. Inline functions that list it keep running, ' +
    'without it. Its definition cannot be read back; creating the same name again revives it with the new one.',
  ...writes({ destructive: true, idempotent: true }),
  output: recordOutput('message'),
})
export class DeleteTool extends OneTool {
  run(ctx: Context): Promise<Model<'Deleted'>> {
    return this.api.delete(ctx, '/api/v1/tools/{tool_name}', { path: this.path });
  }
}

function settingsOf(tool: CreateTool | UpdateTool): Partial<Model<'ToolCreate'>> {
  const {
    parameters,
    code,
    webhook_url,
    webhook_method,
    webhook_headers,
    requires_approval,
    approval_timeout,
  } = tool;
  return {
    parameters,
    code,
    webhook_url,
    webhook_method,
    webhook_headers,
    requires_approval,
    approval_timeout,
  };
}

/** The alias is free text in the listing, and FlowForge would store whatever it says. */
function typeOf({ tool_type, type }: CreateTool | UpdateTool): Model<'ToolType'> | undefined {
  if (tool_type || !type) return tool_type;
  const { data } = toolType.safeParse(type);
  if (!data)
    throw failure(`type must be one of ${toolType.options.join(', ')}, not ${JSON.stringify(type)}.`);
  return data;
}

/** FlowForge returns webhook headers as they were stored. */
function withoutSecrets(tool: Model<'Tool'>): Model<'Tool'> {
  if (!tool.webhook_headers) return tool;
  const headers = Object.entries(tool.webhook_headers).map(([name, value]) => [
    name,
    isSecretName(name, 'setting') && !PLACEHOLDER.test(String(value)) ? HIDDEN : value,
  ]);
  return { ...tool, webhook_headers: Object.fromEntries(headers) };
}
