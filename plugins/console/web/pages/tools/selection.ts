// Which tools the list shows, and in which order.
import type { ToolRow } from '../../../api/tools-types.js';

/** A tool with its texts in lower case, made once so that a keystroke only compares. */
export interface Indexed {
  readonly tool: ToolRow;
  readonly name: string;
  readonly text: string;
}

export interface Filter {
  readonly q?: string;
  readonly source?: string;
  /** A `ToolState`, `unused` or `findings`. */
  readonly state?: string;
  /** A disabled glob that must cover it. */
  readonly glob?: string;
  /** The served tools that a caller gets. */
  readonly names?: ReadonlySet<string>;
}

/** By name, or with the highest `cost` or `use` first. */
export function sortTools(tools: readonly ToolRow[], sort: string | undefined): Indexed[] {
  const weigh = ({ tool }: Indexed) =>
    sort === 'cost' ? tool.tokens : sort === 'use' ? (tool.usage?.calls ?? 0) : 0;
  return tools
    .map((tool) => ({
      tool,
      name: tool.name.toLowerCase(),
      text: `${tool.name} ${tool.plugin} ${tool.summary}`.toLowerCase(),
    }))
    .sort((a, b) => weigh(b) - weigh(a) || Number(a.name > b.name) - Number(a.name < b.name));
}

/** Each word must be in the name, the source or the summary. With `namesFirst`, matches by name come first. */
export function selectTools(sorted: readonly Indexed[], filter: Filter, namesFirst: boolean): ToolRow[] {
  const { q = '', source, state, glob, names } = filter;
  const words = q.toLowerCase().split(/\s+/, 20).filter(Boolean);
  const [exact, named, others]: [ToolRow[], ToolRow[], ToolRow[]] = [[], [], []];
  for (const { tool, name, text } of sorted) {
    if ((source && tool.plugin !== source) || (state && !isIn(state, tool))) continue;
    if (names && !(tool.state === 'served' && names.has(tool.name))) continue;
    if ((glob && !tool.globs?.includes(glob)) || !words.every((word) => text.includes(word))) continue;
    const isNamed = namesFirst && words.every((word) => name.includes(word));
    (isNamed ? (name === words[0] ? exact : named) : others).push(tool);
  }
  return exact.concat(named, others);
}

function isIn(state: string, tool: ToolRow): boolean {
  if (state === 'unused') return tool.state === 'served' && tool.usage === undefined;
  return state === 'findings' ? Boolean(tool.findingCount) : tool.state === state;
}
