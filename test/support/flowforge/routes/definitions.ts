import type { Model } from '../../../../plugins/flowforge/api/types.js';
import {
  byName,
  type Handlers,
  newRow,
  newTool,
  one,
  patch,
  Refusal,
  remove,
  upsert,
  type Workspace,
  where,
} from '../workspace.js';

type Definition = Model<'Function'>;

/** Functions, their tools, and those tools' credentials. */
export const definitionRoutes = {
  listFunctions(workspace, { query }) {
    const functions = where(workspace.live(workspace.functions), query).reverse();
    return { functions, total: functions.length };
  },
  createFunction: (workspace, { body }) => define(workspace, body, { endpoint_url: body.endpoint_url }),
  createInlineFunction(workspace, { body }) {
    if (where(workspace.live(workspace.functions), { function_id: body.id }).length > 0) {
      throw new Refusal(409, `Function '${body.id}' already exists`);
    }
    checkTools(workspace, body.tools);
    return define(workspace, body, {
      is_inline: true,
      system_prompt: body.system_prompt,
      tools_config: body.tools ?? [],
      agent_config: body.agent_config ?? {},
    });
  },
  getFunction: (workspace, { path }) => functionAt(workspace, path),
  updateFunction(workspace, { path, body: { system_prompt, tools, agent_config, config, ...rest } }) {
    const stored = functionAt(workspace, path);
    if (stored.is_inline) {
      checkTools(workspace, tools);
      patch(stored, {
        system_prompt,
        tools_config: tools,
        agent_config: { ...stored.agent_config, ...agent_config },
      });
    }
    return patch(stored, { ...rest, config: { ...stored.config, ...config } });
  },
  deleteFunction: (workspace, { path }) => softDelete(workspace, functionAt(workspace, path)),
  setFunctionSkills: (workspace, { path, body }) => ({
    function_id: functionAt(workspace, path).function_id,
    enabled_skills: body,
    message: 'Skills updated',
  }),

  listTools(workspace, { query }) {
    const tools = where(workspace.live(workspace.tools), { is_active: query.is_active }).sort(
      (a, b) => Number(b.is_builtin) - Number(a.is_builtin) || byName(a, b),
    );
    return { tools, total: tools.length };
  },
  createTool(workspace, { body }) {
    const [old] = where(workspace.tools, { name: body.name });
    if (old && !workspace.deleted.has(old.id)) throw new Refusal(409, `Tool '${body.name}' already exists`);
    return upsert(workspace, workspace.tools, old, newTool(body));
  },
  getTool: (workspace, { path }) => one(workspace.live(workspace.tools), { name: path.tool_name }, 'Tool'),
  updateTool: (workspace, { path, body }) => patch(ownTool(workspace, path.tool_name), body),
  deleteTool: (workspace, { path }) => softDelete(workspace, ownTool(workspace, path.tool_name)),

  listCredentials: ({ credentials }) => ({
    credentials: credentials.toSorted(byName),
    total: credentials.length,
  }),
  createCredential(
    { credentials },
    { body: { name, value, credential_type = 'api_key', description = null } },
  ) {
    if (where(credentials, { name }).length > 0)
      throw new Refusal(409, `Credential '${name}' already exists`);
    const row = {
      ...newRow(),
      name,
      credential_type,
      description,
      value_prefix: prefixOf(value),
      is_active: true,
    };
    credentials.push(row);
    return row;
  },
  updateCredential: ({ credentials }, { path, body: { value, ...rest } }) =>
    patch(one(credentials, path, 'Credential'), { ...rest, value_prefix: value && prefixOf(value) }),
  deleteCredential: ({ credentials }, { path }) => remove(credentials, one(credentials, path, 'Credential')),
} satisfies Handlers;

function define(
  workspace: Workspace,
  { id, name, trigger, config = {} }: Omit<Model<'FunctionCreate'>, 'endpoint_url'>,
  kind: Partial<Definition>,
): Definition {
  return upsert(workspace, workspace.functions, where(workspace.functions, { function_id: id })[0], {
    ...newRow(),
    function_id: id,
    name,
    trigger_type: trigger.type,
    trigger_value: trigger.value,
    trigger_expression: trigger.expression ?? null,
    endpoint_url: null,
    is_inline: false,
    system_prompt: null,
    tools_config: null,
    agent_config: null,
    config,
    is_active: true,
    ...kind,
  });
}

function functionAt(workspace: Workspace, path: { function_id: string }): Definition {
  return one(workspace.live(workspace.functions), path, 'Function');
}

function checkTools(workspace: Workspace, names: string[] | null | undefined): void {
  const unknown = names?.find((name) => where(workspace.live(workspace.tools), { name }).length === 0);
  if (unknown) throw new Refusal(400, `Tool '${unknown}' not found`);
}

function ownTool(workspace: Workspace, name: string): Model<'Tool'> {
  const tool = one(workspace.live(workspace.tools), { name }, 'Tool');
  if (tool.is_builtin) throw new Refusal(403, 'Built-in tools cannot be changed');
  return tool;
}

function softDelete(workspace: Workspace, row: { id: string; is_active: boolean }): Model<'Deleted'> {
  row.is_active = false;
  workspace.deleted.add(row.id);
  return { success: true, message: 'Deleted' };
}

function prefixOf(secret: string): string {
  return secret.length > 8 ? `${secret.slice(0, 8)}...` : secret;
}
