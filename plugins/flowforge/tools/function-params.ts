// Parameters and base classes that the tools for functions share.
import { Param, z } from 'flowforge-mcp';
import type { Model } from '../api/types.js';
import { ApiHandler } from '../handler.js';
import { defaulting, type JsonObject, jsonObject, optionalText, textList, wholeNumber } from '../params.js';
import { recordOutput } from '../results.js';

type TriggerType = Model<'TriggerType'>;

export const triggerType: z.ZodType<TriggerType> = z.enum(['event', 'cron', 'webhook']);
export const functionOutput: z.ZodType = recordOutput('id', 'function_id');

export const FUNCTION_ID =
  "The function's `function_id` field, e.g. 'process-order'. Its UUID `id` does not work.";
const NO_SUCH_FUNCTION = 'Pass the function_id field from flowforge_list_functions, not the UUID.';
export const NO_SUCH_TOOL = 'See flowforge_list_tools for the names that exist.';

const subAgent = z.object({
  system_prompt: z.string().describe("The sub-agent's instructions."),
  model: optionalText.describe('Model it runs on.'),
  tools: textList.optional().describe('Names of the tools it may call. They are not checked.'),
  max_iterations: wholeNumber(1, 50).optional().describe('Most model turns; 15 if omitted.'),
  max_tool_calls: wholeNumber(1, 100).optional().describe('Most tool calls; 30 if omitted.'),
  description: optionalText.describe('Tells the main agent when to delegate to it.'),
});

const MODEL = 'Model the agent runs on.';
const maxIterations = wholeNumber(1, 100).describe('Most model turns in a run.');
const maxToolCalls = wholeNumber(1, 200).describe('Most tool calls in a run.');
const subAgents = z
  .record(z.string(), subAgent)
  .optional()
  .describe('Agents it can delegate to, by name, e.g. {"researcher": {"system_prompt": "Find sources."}}.');

export const newAgentConfig: z.ZodType<Model<'AgentConfig'>> = z.object({
  model: defaulting(z.string(), 'claude-sonnet-4-6').describe(MODEL),
  max_iterations: maxIterations.default(30),
  max_tool_calls: maxToolCalls.default(50),
  sub_agents: subAgents,
});

/** Without defaults, which would overwrite the stored values that the caller left out. */
export const changedAgentConfig: z.ZodType<Model<'AgentConfig'>> = z.object({
  model: optionalText.describe(MODEL),
  max_iterations: maxIterations.optional(),
  max_tool_calls: maxToolCalls.optional(),
  sub_agents: subAgents,
});

export class OneFunction extends ApiHandler {
  @Param(z.string(), FUNCTION_ID)
  function_id!: string;

  protected get target(): { path: { function_id: string }; advice: Record<number, string> } {
    return { path: { function_id: this.function_id }, advice: { 400: NO_SUCH_TOOL, 404: NO_SUCH_FUNCTION } };
  }
}

/** What both kinds of function are created with. */
export class NewFunction extends ApiHandler {
  @Param(z.string().max(255), "Display name, e.g. 'Process order'.")
  name!: string;

  @Param(triggerType, "'event' runs on a named event. 'cron' and 'webhook' are stored but not known to fire.")
  trigger_type!: TriggerType;

  @Param(
    z.string(),
    "The exact event name, e.g. 'order/created', or else a cron string or a path. Two active functions on " +
      'one event name make that event fail.',
  )
  trigger_value!: string;

  @Param(optionalText, "Stored but never evaluated, so it filters nothing, e.g. 'event.data.total > 100'.")
  trigger_expression?: string;

  @Param(jsonObject.optional(), 'Run settings: retries (3 if omitted), timeout, concurrency and rate_limits.')
  config?: JsonObject;

  protected get definition(): Pick<Model<'FunctionCreate'>, 'name' | 'trigger' | 'config'> {
    return {
      name: this.name,
      trigger: { type: this.trigger_type, value: this.trigger_value, expression: this.trigger_expression },
      config: this.config,
    };
  }
}
