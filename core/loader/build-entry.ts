// Builds an entry and its listing, the same way for decorated classes and for definitions.
import type { Resolve } from '../authoring/injection.js';
import type { Described, ResourceOptions, ToolOptions } from '../authoring/metadata.js';
import type { Entry, Input, Kind, Listing, Owner } from '../model/entry.js';
import { isDeeperThan, isObject, type JsonObject } from '../model/json.js';
import { neededScopes } from '../model/scopes.js';
import { isSpecType } from '../schema/mcp.js';
import { problemInParamHeaders } from '../schema/param-headers.js';
import { withApp } from './app.js';

// Comparing or sending a far deeper listing overflows the stack.
const DEEPEST = 256;

/** The plugin that an entry is built for, and how to get its services. */
export interface EntryContext {
  readonly owner: Owner;
  readonly resolve: Resolve;
  /** Whether others wrote the plugin's schemas. */
  readonly isForeign?: boolean;
}

/** What is read from a decorated class or a definition. */
export interface EntryParts
  extends Pick<
    Entry,
    'kind' | 'origin' | 'input' | 'output' | 'template' | 'checkHeaders' | 'handle' | 'complete' | 'locate'
  > {
  readonly options: Described &
    Partial<Omit<ToolOptions & ResourceOptions, keyof Described | 'output'>> & {
      readonly extra?: JsonObject;
      readonly addedParameters?: readonly string[];
      readonly standsIn?: boolean;
      readonly unlisted?: boolean;
      readonly readsLinks?: boolean;
      readonly covers?: Entry['covers'];
    };
}

/** Throws if clients would refuse the listing, and with it the whole list. */
export function buildEntry(parts: EntryParts, { owner, resolve }: EntryContext): Entry {
  const { options, ...fields } = parts;
  const {
    scopes = [],
    timeoutMs,
    maxTimeoutMs,
    task,
    deferTask,
    siblings,
    tags,
    unlisted,
    subscribe,
  } = options;
  const listing = listingOf(parts);
  const freeForm = [options.annotations, options.icons, options._meta, ...Object.values(options.extra ?? {})];
  if (freeForm.some((field) => isDeeperThan(field, DEEPEST)))
    throw new Error(`a field of its listing nests over ${DEEPEST} deep. Flatten it.`);
  if (options.extra || options.icons || options._meta) checkListing(fields.kind, listing);
  const problem = listing.inputSchema && problemInParamHeaders(listing.inputSchema);
  if (problem) throw new Error(problem);
  const entry: Entry = {
    listing,
    original: listing,
    owner,
    scopes: neededScopes(scopes),
    timeoutMs,
    maxTimeoutMs,
    task,
    deferTask,
    siblings,
    tags,
    unlisted,
    addedParameters: options.addedParameters,
    standsIn: options.standsIn,
    covers: options.covers,
    readsLinks: options.readsLinks,
    subscribe: subscribe && ((subscription) => subscribe({ ...subscription, resolve })),
    // Last: on Node 20, a literal that starts with a spread gets a hidden class of its own each time.
    ...fields,
  };
  return options.app ? withApp(entry, options.app) : entry;
}

function listingOf({ kind, options, input, output, template }: EntryParts): Listing {
  const { name, title, description, mimeType, uri, annotations, icons, _meta, extra } = options;
  return {
    ...(kind === 'resource' && (template ? { uriTemplate: uri } : { uri })),
    name,
    ...(title && { title }),
    ...(description && { description }),
    ...(mimeType && { mimeType }),
    ...(kind === 'tool' && { inputSchema: input.advertised }),
    ...(kind === 'prompt' && { arguments: argumentsOf(input) }),
    ...(output && { outputSchema: output.advertised }),
    ...(annotations && { annotations }),
    ...(icons && { icons }),
    ...(_meta && { _meta }),
    ...extra,
  };
}

function argumentsOf({ advertised: { properties = {}, required } }: Input): JsonObject[] {
  return Object.entries(properties as JsonObject).map(([name, schema]) => ({
    name,
    ...(isObject(schema) && typeof schema.description === 'string' && { description: schema.description }),
    required: Array.isArray(required) && required.includes(name),
  }));
}

function checkListing(kind: Kind, listing: Listing): void {
  // The rules judge the schemas, and say more precisely what is wrong with one.
  const fields = JSON.parse(
    JSON.stringify({ ...listing, inputSchema: { type: 'object' }, outputSchema: undefined }),
  );
  const { Tool, Prompt, Resource, ResourceTemplate } = isSpecType;
  const isValid = { tool: Tool, prompt: Prompt, resource: listing.uriTemplate ? ResourceTemplate : Resource }[
    kind
  ];
  if (!isValid(fields))
    throw new Error(
      `its icons, _meta or further fields are not what MCP allows for a ${kind}. Correct them.`,
    );
}
