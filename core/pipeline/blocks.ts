// Replaces content blocks that a client's MCP revision does not have.
import type { ContentBlock } from '../model/mcp.js';

/** The revision that introduced each of the later kinds of block. */
const INTRODUCED: Record<string, string | undefined> = { audio: '2025-03-26', resource_link: '2025-06-18' };

/** The block, or a text in its place if the client's revision has no such kind. */
export function forRevision(block: ContentBlock, revision: string): ContentBlock {
  if (revision >= (INTRODUCED[block.type] ?? '')) return block;
  const text =
    block.type === 'resource_link'
      ? `${block.name}: ${block.uri}`
      : `[${'mimeType' in block ? block.mimeType : block.type} content, which this client's MCP revision cannot carry]`;
  return { type: 'text', text, ...(block.annotations && { annotations: block.annotations }) };
}
