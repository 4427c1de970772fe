import {
  type CallToolResult,
  type ContentBlock,
  type GetPromptResult,
  isSpecType,
  type PromptMessage,
  type ReadResourceResult,
} from '@modelcontextprotocol/server';
import { ToolError } from '../authoring/errors.js';
import { isReply, type Reply } from '../authoring/reply.js';
import type { Item } from '../catalog/item.js';

/** The plugin's mistake: `run` returned something that cannot be sent. */
export class ResultError extends ToolError {}

/** The revision that introduced each of the later kinds of block. */
const INTRODUCED: Record<string, string | undefined> = { audio: '2025-03-26', resource_link: '2025-06-18' };

export async function toolResult(item: Item, returned: unknown, revision: string): Promise<CallToolResult> {
  const parts = isReply(returned) ? returned : partsOf(item, returned);
  const structured = item.output ? await checkOutput(item, parts.structured) : parts.structured;
  const json = structured === undefined ? undefined : toJson(item, structured);
  const text = parts.text ?? json ?? (parts.content?.length ? undefined : 'Done.');
  const blocks = [...(text === undefined ? [] : [{ type: 'text' as const, text }]), ...(parts.content ?? [])];
  const content = blocks.map((block) => annotate(block, parts));
  if (parts === returned && !content.every(isSpecType.ContentBlock)) {
    throw new ResultError(`${item.name} replied with a block that is not valid MCP content.`);
  }
  return {
    content: content.map((block) => forRevision(block, revision)),
    ...(json !== undefined && { structuredContent: JSON.parse(json) }),
  };
}

export function promptResult(item: Item, returned: unknown, revision: string): GetPromptResult {
  const listed = typeof returned === 'string' ? [{ role: 'user', content: returned }] : [returned].flat();
  const messages = (listed as Partial<PromptMessage>[]).map((message) =>
    typeof message?.content === 'string'
      ? { ...message, content: { type: 'text', text: message.content } }
      : message,
  );
  if (!messages.every(isSpecType.PromptMessage)) {
    throw new ResultError(`${item.name} must return a string, or a list of { role, content } messages.`);
  }
  return {
    description: item.description,
    messages: (messages as PromptMessage[]).map(({ role, content }) => ({
      role,
      content: forRevision(content, revision),
    })),
  };
}

export function resourceResult(item: Item, returned: unknown, uri: string): ReadResourceResult {
  if (returned instanceof Uint8Array) {
    const blob = Buffer.from(returned).toString('base64');
    return { contents: [{ uri, mimeType: item.mimeType ?? 'application/octet-stream', blob }] };
  }
  if (isReply(returned))
    throw new ResultError(`${item.name} must return text, bytes or JSON; reply() is for tools.`);
  const isText = typeof returned === 'string';
  const mimeType = item.mimeType ?? (isText ? 'text/plain' : 'application/json');
  return { contents: [{ uri, mimeType, text: isText ? returned : toJson(item, returned) }] };
}

export function checkSize(item: Item, result: unknown, limit: number): void {
  const bytes = Buffer.byteLength(toJson(item, result));
  if (bytes <= limit) return;
  throw new ResultError(
    `${item.name} ran, but its result is ${bytes} bytes, over limits.resultBytes (${limit}). Ask for less at a time.`,
  );
}

function partsOf(item: Item, returned: unknown): Reply {
  if (returned instanceof Uint8Array) {
    throw new ResultError(
      `${item.name} returned bytes. A tool sends them as a block, with reply({ content }).`,
    );
  }
  if (returned instanceof Map || returned instanceof Set) {
    throw new ResultError(
      `${item.name} returned a Map or Set, which is empty as JSON. Return an object or array.`,
    );
  }
  const text = typeof returned === 'string' ? returned : undefined;
  if (item.output) return { text, structured: returned };
  return returned === undefined ? {} : { text: text ?? toJson(item, returned) };
}

async function checkOutput({ name, output }: Item, structured: unknown): Promise<unknown> {
  if (structured === undefined)
    throw new ResultError(`${name} ran, but gave no structured value for its output schema.`);
  const checked = await output?.zod.safeParseAsync(structured);
  if (!checked?.error) return checked?.data;
  const problems = checked.error.issues
    .slice(0, 5)
    .map(({ path, message }) => `${path.join('.') || 'result'}: ${message}`);
  throw new ResultError(`${name} ran, but its result does not fit its output schema. ${problems.join('; ')}`);
}

function toJson(item: Item, value: unknown): string {
  let cause = `it is ${typeof value}`;
  try {
    const json = JSON.stringify(value);
    if (json !== undefined) return json;
  } catch (error) {
    if (!(error instanceof TypeError || error instanceof RangeError)) throw error;
    cause = error.message.split('\n')[0] ?? cause;
  }
  throw new ResultError(`${item.name} ran, but its result cannot be sent as JSON: ${cause}.`);
}

function annotate(block: ContentBlock, { audience, priority }: Reply): ContentBlock {
  if (audience === undefined && priority === undefined) return block;
  const shared = {
    ...(audience && { audience: [...audience] }),
    ...(priority !== undefined && { priority }),
  };
  return { ...block, annotations: { ...shared, ...block.annotations } };
}

function forRevision(block: ContentBlock, revision: string): ContentBlock {
  if (revision >= (INTRODUCED[block.type] ?? '')) return block;
  const text =
    block.type === 'resource_link'
      ? `${block.name}: ${block.uri}`
      : `[${'mimeType' in block ? block.mimeType : block.type} content, which this client's MCP revision cannot carry]`;
  return { type: 'text', text, ...(block.annotations && { annotations: block.annotations }) };
}
