import type { ContentBlock } from '@modelcontextprotocol/server';

const REPLY = Symbol.for('flowforge.reply');

export interface Reply {
  /** The first text block. Default: `structured` as compact JSON. */
  readonly text?: string;
  /** Further MCP content blocks, sent after the text. */
  readonly content?: readonly ContentBlock[];
  /** Sent as `structuredContent`, after passing the tool's `output` schema if it has one. */
  readonly structured?: unknown;
  /** Who the blocks are meant for. A block's own annotations win. */
  readonly audience?: readonly ('user' | 'assistant')[];
  /** How much the blocks matter, from 0 to 1. */
  readonly priority?: number;
}

/** A tool result with more than one block, or with text that differs from its structured value. */
export function reply(parts: Reply): Reply {
  return Object.assign({ [REPLY]: true }, parts);
}

export function isReply(value: unknown): value is Reply {
  return typeof value === 'object' && value !== null && REPLY in value;
}
