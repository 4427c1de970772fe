import { isRawReply, isReply } from '../authoring/reply.js';
import type { Entry } from '../model/entry.js';
import type { JsonObject } from '../model/json.js';
import type { CallToolResult, GetPromptResult, PromptMessage, ReadResourceResult } from '../model/mcp.js';
import { isSpecType } from '../schema/mcp.js';
import { withCheckLimit } from '../schema/watchdog.js';
import { forRevision } from './blocks.js';
import { ResultError, toJson } from './json-checks.js';
import { checkResultSize } from './result-size.js';
import type { Run, Stage } from './run.js';
import { toolResult } from './tool-result.js';

const MAX_COMPLETIONS = 100;

/** Turns what the plugin returned into MCP's result, for the client's revision. */
export const result: Stage = async (run) => {
  const { entry, returned, settings } = run;
  const shaped = isRawReply(returned)
    ? checkedResult(run, returned.result, entry.listing.name)
    : await withCheckLimit(settings.checkMs, () => shape(run));
  if (!isShortText(run))
    checkResultSize(run, entry.listing.name, shaped, settings.hooks.afterCall.length > 0);
  return { type: 'result', result: shaped, outputSchema: entry.listing.outputSchema };
};

/** JSON takes at most six bytes for a character, so most results need not be written out to be measured. */
function isShortText({ entry, returned, settings }: Run): boolean {
  const isText = entry.kind === 'tool' && !entry.output && typeof returned === 'string';
  return isText && 6 * returned.length + 100 <= settings.resultBytes;
}

function shape({ entry, returned, invocation, isCompletion }: Run): JsonObject | Promise<JsonObject> {
  if (isCompletion) return completionResult(returned as readonly unknown[]);
  if (entry.kind === 'tool') return toolResult(entry, returned, invocation.revision);
  if (entry.kind === 'prompt') return promptResult(entry, returned, invocation.revision);
  return resourceResult(entry, returned, String(invocation.params.uri));
}

/** An MCP result as it is, but for blocks that the client's revision does not have. `giver` is for the message. */
export function checkedResult(run: Run, given: object, giver: string, as?: 'tool'): JsonObject {
  const { entry, isCompletion, uri } = run;
  const { revision, params } = run.invocation;
  const kind = as ?? (isCompletion ? 'completion' : entry.kind);
  if (!IS_RESULT[kind](given))
    throw new ResultError(`${giver} ran, but gave something that is not the result of a ${kind} in MCP.`);
  if (kind === 'tool') {
    const { content = [] } = given as Partial<CallToolResult>;
    return { ...given, content: content.map((block) => forRevision(block, revision)) };
  }
  if (kind === 'resource' && uri !== params.uri) {
    const { contents } = given as ReadResourceResult;
    // It was asked for under an alias.
    return {
      ...given,
      contents: contents.map((one) => (one.uri === uri ? { ...one, uri: params.uri } : one)),
    };
  }
  if (kind !== 'prompt') return { ...given };
  return { ...given, messages: messagesFor((given as GetPromptResult).messages, revision) };
}

const IS_RESULT: Record<Entry['kind'] | 'completion', (value: unknown) => boolean> = {
  tool: (value) => isSpecType.CallToolResult(value),
  prompt: (value) => isSpecType.GetPromptResult(value),
  resource: (value) => isSpecType.ReadResourceResult(value),
  completion: (value) => isSpecType.CompleteResult(value),
};

function completionResult(all: readonly unknown[]): JsonObject {
  const values = all.slice(0, MAX_COMPLETIONS).map(String);
  return { completion: { values, total: all.length, hasMore: all.length > values.length } };
}

function promptResult({ listing }: Entry, returned: unknown, revision: string): JsonObject {
  const listed = typeof returned === 'string' ? [{ role: 'user', content: returned }] : [returned].flat();
  const messages = (listed as Partial<PromptMessage>[]).map((message) =>
    typeof message?.content === 'string'
      ? { ...message, content: { type: 'text', text: message.content } }
      : message,
  );
  if (!messages.every(isSpecType.PromptMessage)) {
    throw new ResultError(`${listing.name} must return a string, or a list of { role, content } messages.`);
  }
  // These may be a plugin's own records, whose other fields are not meant for the client.
  const bare = (messages as PromptMessage[]).map(({ role, content }) => ({ role, content }));
  return { description: listing.description, messages: messagesFor(bare, revision) };
}

function messagesFor(messages: readonly PromptMessage[], revision: string): PromptMessage[] {
  return messages.map((message) => ({ ...message, content: forRevision(message.content, revision) }));
}

function resourceResult({ listing }: Entry, returned: unknown, uri: string): JsonObject {
  const { name, mimeType } = listing;
  if (returned instanceof Uint8Array) {
    const blob = Buffer.from(returned).toString('base64');
    return { contents: [{ uri, mimeType: mimeType ?? 'application/octet-stream', blob }] };
  }
  if (isReply(returned))
    throw new ResultError(`${name} must return text, bytes or JSON; reply() is for tools.`);
  if (typeof returned === 'string')
    return { contents: [{ uri, mimeType: mimeType ?? 'text/plain', text: returned }] };
  return { contents: [{ uri, mimeType: mimeType ?? 'application/json', text: toJson(name, returned) }] };
}
