// `reply`, for a result that is more than a text or a value.
import type { ContentBlock } from '../model/mcp.js';

const REPLY = Symbol.for('flowforge.reply');
const RAW = Symbol.for('flowforge.reply.raw');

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
  /** Marks the call as failed. The tool's `output` schema then does not apply. */
  readonly isError?: boolean;
  readonly _meta?: Readonly<Record<string, unknown>>;
}

/** A whole MCP result. Made by `reply.raw`. */
export interface RawReply {
  readonly result: object;
}

/** A tool result with more than one block, or with text that differs from its structured value. */
export function reply(parts: Reply): Reply {
  return Object.assign({ [REPLY]: true }, parts);
}

/** Sends an MCP result as it is, from a tool, a prompt, a resource or a completer. */
reply.raw = (result: object): RawReply => Object.assign({ [RAW]: true }, { result });

export function isRawReply(value: unknown): value is RawReply {
  return typeof value === 'object' && value !== null && RAW in value;
}

export function isReply(value: unknown): value is Reply {
  return typeof value === 'object' && value !== null && REPLY in value;
}
