// How likely a tool is to be the one wanted, apart from what it is about.
import type { CatalogTool } from 'flowforge-mcp';

/** For each tool, a factor above 0 and at most 1. The word ranking's scores already include it. */
export function priorFor(_query: string): (tool: CatalogTool) => number {
  return () => 1;
}
