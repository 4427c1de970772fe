// Makes a definition of each tool, prompt and resource that a mounted server lists. Its handler forwards to that
// server.
import { specTypeSchemas } from '@modelcontextprotocol/server';
import {
  type Completer,
  type Context,
  definePrompt,
  defineResource,
  defineTool,
  type PromptDefinition,
  type RawReply,
  type ResourceDefinition,
  type Subscription,
  type ToolDefinition,
} from 'flowforge-mcp';
import type { Request } from './forward.js';
import { fieldsOf, isJson, itemsOf, type Json } from './json.js';
import { paramHeaders } from './param-headers.js';
import type { ListName } from './upstream/lists.js';

/** Sends a definition's calls and subscriptions to the mounted server. */
export interface Forwarder {
  readonly deadline: { readonly timeoutMs: number; readonly maxTimeoutMs: number };
  call(request: Request, ctx: Context): Promise<RawReply>;
  subscribe(subscription: Subscription): Promise<void>;
  /** Whether the upstream now declares this capability. */
  supports(capability: string): boolean;
  /** Whether the upstream's last listing has this very definition. */
  isListed(tool: ToolDefinition): boolean;
}

export type Definition = ToolDefinition | PromptDefinition | ResourceDefinition;

const SHAPES = {
  tools: specTypeSchemas.Tool,
  prompts: specTypeSchemas.Prompt,
  resources: specTypeSchemas.Resource,
  resourceTemplates: specTypeSchemas.ResourceTemplate,
};

/**
 * `item` is the listing with secrets masked, as clients get it. `own` is the original, with the name and URI that the
 * server knows. Throws, with the reason, if clients would refuse the item.
 */
export function define(list: ListName, item: unknown, own: Json, forwarder: Forwarder): Definition {
  // Some languages' servers write null for a field that they leave out.
  const listing = Object.fromEntries(Object.entries(fieldsOf(item)).filter(([, value]) => value !== null));
  const [issue] = SHAPES[list]['~standard'].validate(withoutParameters(listing)).issues ?? [];
  if (issue) throw new Error(`its "${issue.path?.join('.')}" is not as MCP defines it (${issue.message})`);
  if (list === 'resourceTemplates' && listing.uriTemplate !== own.uriTemplate)
    throw new Error('its URI template holds a credential');
  if (list === 'tools') return toolFor(listing, own.name, forwarder);
  return list === 'prompts'
    ? promptFor(listing, own.name, forwarder)
    : resourceFor(listing, forwarder, own.uri === listing.uri ? undefined : own.uri);
}

/** MCP demands only that each parameter's schema is JSON, as all that was parsed is. Checking that is slow. */
function withoutParameters(listing: Json): Json {
  const input = fieldsOf(listing.inputSchema);
  return isJson(input.properties) ? { ...listing, inputSchema: { ...input, properties: {} } } : listing;
}

/** A resource that is in no list, but that a tool or a result points to. */
export function defineUnlisted(
  uri: string,
  forwarder: Forwarder,
  { ownUri = uri, readsLinks = false },
): ResourceDefinition {
  return resourceFor({ name: uri, uri }, forwarder, ownUri === uri ? undefined : ownUri, {
    unlisted: true,
    readsLinks,
  });
}

function toolFor(listing: Json, name: unknown, forwarder: Forwarder): ToolDefinition {
  // The host waits for a task itself. A client that saw `execution` would refuse to make a plain call.
  const { inputSchema, outputSchema, annotations, execution, ...rest } = listing;
  const headersFor = paramHeaders(inputSchema);
  const task = fieldsOf(execution).taskSupport === 'required' ? {} : undefined;
  const isListed = () => forwarder.isListed(tool);
  const tool: ToolDefinition = defineTool({
    ...described(rest),
    ...forwarder.deadline,
    annotations: annotations as Json | undefined,
    input: inputSchema as Json,
    output: outputSchema as Json | undefined,
    run: (args, ctx) =>
      forwarder.call(
        {
          method: 'tools/call',
          params: { name, arguments: args, task },
          headers: headersFor?.(args),
          isListed,
        },
        ctx,
      ),
  });
  return tool;
}

function promptFor(listing: Json, name: unknown, forwarder: Forwarder): PromptDefinition {
  const common = described(listing);
  // Nothing is required here, so that a mistake gets the upstream's own error.
  const properties = itemsOf(listing.arguments)
    .map(fieldsOf)
    .map(({ name, description }) => [name, { type: 'string', description }]);
  return definePrompt({
    ...common,
    ...forwarder.deadline,
    extra: { arguments: undefined, ...common.extra },
    input: { type: 'object', properties: Object.fromEntries(properties), additionalProperties: true },
    complete: completerFor({ type: 'ref/prompt', name }, forwarder),
    run: (args, ctx) => forwarder.call({ method: 'prompts/get', params: { name, arguments: args } }, ctx),
  });
}

function resourceFor(listing: Json, forwarder: Forwarder, ownUri: unknown, more = {}): ResourceDefinition {
  const { uri: fixed, uriTemplate, mimeType, ...rest } = listing;
  const uri = String(fixed ?? uriTemplate);
  const common = described(rest);
  // Servers write `{path*}` for a value with slashes, which is `{+path}` in RFC 6570. It is listed as they wrote it.
  const matched = uri.replace(/\{(\w+)\*\}/g, '{+$1}');
  return defineResource({
    ...common,
    ...forwarder.deadline,
    ...more,
    extra: matched === uri ? common.extra : { ...common.extra, uriTemplate: uri },
    uri: matched,
    mimeType: mimeType as string | undefined,
    complete: completerFor({ type: 'ref/resource', uri }, forwarder),
    subscribe: (subscription) =>
      forwarder.subscribe(ownUri ? { ...subscription, uri: String(ownUri) } : subscription),
    run: (_, ctx) => forwarder.call({ method: 'resources/read', params: { uri: ownUri ?? ctx.uri } }, ctx),
  });
}

/** Separates the fields that an operator may override from the rest, which are listed unchanged. */
function described({ name, title, description, ...extra }: Json) {
  return { name, title, description, extra } as {
    name: string;
    title?: string;
    description: string | undefined;
    extra: Json;
  };
}

function completerFor(ref: Json, forwarder: Forwarder): Completer {
  return (value, { name, args, ctx }) => {
    if (!forwarder.supports('completions')) return [];
    const params = { ref, argument: { name, value }, context: { arguments: args } };
    return forwarder.call({ method: 'completion/complete', params }, ctx);
  };
}
