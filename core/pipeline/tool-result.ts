// Turns what a tool's `run` returned into MCP's result, and checks it against the output schema.
import { isReply, type Reply } from '../authoring/reply.js';
import type { Entry } from '../model/entry.js';
import { parseJson } from '../model/exact-json.js';
import { isObject } from '../model/json.js';
import type { CallToolResult, ContentBlock } from '../model/mcp.js';
import { isSpecType } from '../schema/mcp.js';
import { forRevision } from './blocks.js';
import { ResultError, toJson } from './json-checks.js';

const warned = new WeakSet<Entry>();

export async function toolResult(entry: Entry, returned: unknown, revision: string): Promise<CallToolResult> {
  const { name } = entry.listing;
  const parts = isReply(returned) ? returned : partsOf(entry, returned);
  const { isError, _meta } = parts;
  const structured = entry.output && !isError ? await checkOutput(entry, parts.structured) : parts.structured;
  const json = structured === undefined ? undefined : toJson(name, structured);
  const text = parts.text ?? json ?? (parts.content?.length ? undefined : isError ? 'Failed.' : 'Done.');
  const blocks = [...(text === undefined ? [] : [{ type: 'text' as const, text }]), ...(parts.content ?? [])];
  const content = blocks.map((block) => annotate(block, parts));
  if (parts === returned && !content.every(isSpecType.ContentBlock)) {
    throw new ResultError(`${name} replied with a block that is not valid MCP content.`);
  }
  // Clients check `structuredContent` against the output schema even in a failed result.
  const isStructured = json !== undefined && !(isError && entry.output);
  return {
    content: content.map((block) => forRevision(block, revision)),
    ...(isStructured && { structuredContent: parseJson(json) }),
    ...(isError && { isError: true }),
    ...(_meta && { _meta }),
  };
}

function partsOf(entry: Entry, returned: unknown): Reply {
  const { name } = entry.listing;
  if (returned instanceof Uint8Array) {
    throw new ResultError(`${name} returned bytes. A tool sends them as a block, with reply({ content }).`);
  }
  if (returned instanceof Map || returned instanceof Set) {
    throw new ResultError(
      `${name} returned a Map or Set, which is empty as JSON. Return an object or array.`,
    );
  }
  const text = typeof returned === 'string' ? returned : undefined;
  if (entry.output) return { text, structured: returned };
  warnOfPlainResult(entry, returned);
  return returned === undefined ? {} : { text: text ?? toJson(name, returned) };
}

/** Authors used to other frameworks return `{ content: […] }`, which this host sends as JSON text like any other value. */
function warnOfPlainResult(entry: Entry, returned: unknown): void {
  if (!isObject(returned) || !Array.isArray(returned.content) || warned.has(entry)) return;
  if (!('isError' in returned) && !isSpecType.ContentBlock(returned.content[0])) return;
  warned.add(entry);
  entry.owner.log.warn(
    { tool: entry.listing.name },
    'it returned what looks like an MCP result, which is sent as JSON text. To send it as it is, return reply.raw(result).',
  );
}

async function checkOutput({ listing: { name }, output }: Entry, structured: unknown): Promise<unknown> {
  if (structured === undefined || !output)
    throw new ResultError(`${name} ran, but gave no structured value for its output schema.`);
  const checked = await output.check(structured);
  if ('value' in checked) return checked.value;
  throw new ResultError(
    `${name} ran, but its result does not fit its output schema. ${checked.problems.join('; ')}`,
  );
}

function annotate(block: ContentBlock, { audience, priority }: Reply): ContentBlock {
  if (audience === undefined && priority === undefined) return block;
  const shared = {
    ...(audience && { audience: [...audience] }),
    ...(priority !== undefined && { priority }),
  };
  return { ...block, annotations: { ...shared, ...block.annotations } };
}
