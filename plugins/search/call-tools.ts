// `call_tool` and `call_read_only_tool`. Each is redirected before lookup, so every stage judges the inner tool, once.
import {
  clip,
  defineTool,
  Hook,
  type Listing,
  parseJson,
  type Redirect,
  type ToolDefinition,
  ToolError,
  type ToolRequest,
} from 'flowforge-mcp';
import { CALL, CALL_READ_ONLY, OWN_NAMES } from './names.js';

const SHAPE = 'Pass { "name": "the tool", "arguments": { … } }.';

const shared = {
  input: {
    type: 'object',
    properties: {
      name: { type: 'string', description: "The tool's name, exactly as find_tools gave it." },
      arguments: {
        type: 'object',
        additionalProperties: true,
        description: 'Its arguments, as its input schema asks, e.g. {"id": 7}.',
      },
    },
    required: ['name'],
    additionalProperties: false,
  },
  run(): never {
    throw new Error('RedirectInnerCall should have replaced this call.');
  },
} as const;

export const CALL_READ_ONLY_TOOL: ToolDefinition = defineTool({
  name: CALL_READ_ONLY,
  title: 'Call a read-only tool',
  description:
    'Call a tool from find_tools that has readOnlyHint: true, and get its result. Any other is refused, so ' +
    'use call_tool for those.',
  annotations: { readOnlyHint: true, openWorldHint: true },
  ...shared,
});

export const CALL_TOOL: ToolDefinition = defineTool({
  name: CALL,
  title: 'Call any tool',
  description:
    'Run whichever tool find_tools gave, even one that changes or deletes data, which may be irreversible. ' +
    'Prefer call_read_only_tool where it applies, as the user need not approve a write.',
  annotations: { readOnlyHint: false, destructiveHint: true, idempotentHint: false, openWorldHint: true },
  ...shared,
});

@Hook('redirect')
export class RedirectInnerCall {
  run({ name: outer, args: sent }: ToolRequest): Redirect | undefined {
    if (outer !== CALL && outer !== CALL_READ_ONLY) return undefined;
    const { name, arguments: given, confirmation_token, ...others } = sent;
    const args = typeof given === 'string' ? parse(given) : (given ?? {});
    const [stray] = Object.keys(others);
    if (typeof name !== 'string') throw new ToolError(`${outer} needs the name of a tool. ${SHAPE}`);
    if (stray !== undefined) throw new ToolError(`${outer} has no parameter ${quote(stray)}. ${SHAPE}`);
    if (!args || Object.getPrototypeOf(args) !== Object.prototype)
      throw new ToolError(`The arguments for ${clip(name)} must be an object. ${SHAPE}`);
    // Under `tools.confirmByToken`, this tool lists the token too. It is meant for the inner call.
    const token = typeof confirmation_token === 'string' && { confirmation_token };
    return { name, args: { ...args, ...token }, check: (tool) => check(outer, name, tool) };
  }
}

function check(outer: string, name: string, tool: Listing | undefined): void {
  if (!tool && OWN_NAMES.has(name)) throw new ToolError(`Call ${name} directly, not through ${outer}.`);
  if (!tool) throw new ToolError(`Unknown tool ${quote(name)}. Search with find_tools to see the names.`);
  if (outer === CALL_READ_ONLY && tool.annotations?.readOnlyHint !== true)
    throw new ToolError(`${name} is not marked read-only, so it was not run. Call it with call_tool.`);
}

/** Models often send an object as JSON text. */
function parse(text: string): unknown {
  try {
    return parseJson(text || '{}');
  } catch {
    return undefined;
  }
}

function quote(text: string): string {
  return clip(JSON.stringify(text), 80);
}
