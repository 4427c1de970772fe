import type { Listing } from '../model/entry.js';
import { clip } from '../model/json.js';

const MOST_PLUGINS_NAMED = 50;

/** Without its description, which {@link findToolsFor} writes for each caller. */
export const FIND_TOOLS = {
  name: 'find_tools',
  title: 'Find tools',
  inputSchema: {
    type: 'object',
    properties: {
      query: {
        type: 'string',
        minLength: 1,
        maxLength: 2000,
        description: "A few words for one thing to do, e.g. 'create issue', or a plugin's or a tool's name.",
      },
      limit: { type: 'integer', minimum: 1, maximum: 100, default: 5, description: 'Most tools to return.' },
    },
    required: ['query'],
    additionalProperties: false,
  },
  outputSchema: {
    type: 'object',
    properties: { tools: { type: 'array', items: { type: 'object' } } },
    required: ['tools'],
  },
  annotations: { readOnlyHint: true, openWorldHint: false },
} as const satisfies Listing;

export function findToolsFor(plugins: readonly string[]): Listing {
  const named = plugins.slice(0, MOST_PLUGINS_NAMED).map((plugin) => clip(plugin, 64));
  const rest = plugins.length > named.length ? ` and ${plugins.length - named.length} more` : '';
  const description =
    'Find tools that are not in your list, sorted by best match, each with its description and input schema. ' +
    'Then run one with call_read_only_tool or call_tool. If none fits, search again in other words.';
  return {
    ...FIND_TOOLS,
    description: named.length > 0 ? `${description} Plugins: ${named.join(', ')}${rest}.` : description,
  };
}

/** What both calling tools take. */
export const CALL_INPUT = {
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
} as const;

export const CALL_READ_ONLY_TOOL: Listing = {
  name: 'call_read_only_tool',
  title: 'Call a read-only tool',
  description:
    'Call a tool from find_tools that has readOnlyHint: true, and get its result. Any other is refused, so ' +
    'use call_tool for those.',
  inputSchema: CALL_INPUT,
  annotations: { readOnlyHint: true, openWorldHint: true },
};

export const CALL_TOOL: Listing = {
  name: 'call_tool',
  title: 'Call any tool',
  description:
    'Run whichever tool find_tools gave, even one that changes or deletes data, which may be irreversible. ' +
    'Prefer call_read_only_tool where it applies, as the user need not approve a write.',
  inputSchema: CALL_INPUT,
  annotations: { readOnlyHint: false, destructiveHint: true, idempotentHint: false, openWorldHint: true },
};

export const OWN_NAMES: ReadonlySet<unknown> = new Set([
  FIND_TOOLS.name,
  CALL_READ_ONLY_TOOL.name,
  CALL_TOOL.name,
]);
