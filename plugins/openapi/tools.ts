import {
  type DownloadBudget,
  defineTool,
  type Secrets,
  type Setup,
  type ToolDefinition,
} from 'flowforge-mcp';
import { ApiClient } from './client.js';
import type { Document } from './document/document.js';
import { listOperations, type Operation, type Withheld } from './document/operations.js';
import { defaultTokenUrl, keyNames, scopeOf } from './document/security.js';
import { baseUrlOf } from './document/servers.js';
import { badApi, Unservable } from './failures.js';
import type { Options } from './options.js';
import { EntryCredentials } from './request/credentials.js';
import { Tokens } from './request/tokens.js';
import { Converter } from './schema/converter.js';
import { type Api, type Converted, convertOperation } from './tool/convert.js';

/** Of `limits.resultBytes`, what is left for the notes and the result's own JSON. */
const RESULT_OVERHEAD = 4096;

/** A tool for each operation that the entry selects. The others are never converted. */
export function makeTools(
  document: Document,
  options: Options,
  setup: Setup,
  { secrets, budget }: { secrets: Secrets; budget: DownloadBudget },
): { tools: ToolDefinition[]; withheld: Withheld[] } {
  const baseUrl = baseUrlOf(document, options);
  const { oauth, answerBytes = Number.POSITIVE_INFINITY } = options;
  const { resultBytes } = setup.limits;
  const maxBytes = Math.min(
    answerBytes,
    Math.max(resultBytes - RESULT_OVERHEAD, Math.floor(resultBytes * 0.8)),
  );
  const tokens =
    oauth && new Tokens(oauth, new URL(oauth.tokenUrl ?? defaultTokenUrl(document, baseUrl)), secrets);
  const credentials = new EntryCredentials(options, baseUrl, keyNames(document), secrets, setup);
  const client = new ApiClient(credentials, tokens, { maxBytes, budget });
  const api: Api = {
    document,
    converter: new Converter(document),
    baseUrl,
    isPinned: options.baseUrl !== undefined,
    int64AsText: options.int64AsText,
    isSupplied: (place, name) => credentials.supplies(place, name),
  };

  const { operations, lost } = listOperations(document);
  const tools: ToolDefinition[] = [];
  const withheld = lost.filter(({ name }) => setup.keeps(name));
  for (const operation of withTags(operations, options.tags)) {
    const { name, tags } = operation;
    if (!setup.keeps(name)) continue;
    try {
      const identity = { name, tags, timeoutMs: options.timeoutMs };
      const scope = oauth && scopeOf(operation, document);
      tools.push(toTool(identity, convertOperation(operation, api), scope, client));
    } catch (error) {
      if (!(error instanceof Unservable)) throw error;
      withheld.push({ name, reason: error.message });
    }
  }
  return { tools, withheld };
}

// A function of its own, so that `run` closes over nothing that holds the document.
function toTool(
  identity: { name: string; tags: readonly string[]; timeoutMs: number | undefined },
  { route, ...listing }: Converted,
  scope: string | undefined,
  client: ApiClient,
): ToolDefinition {
  return defineTool({ run: (args, ctx) => client.call(route, scope, args, ctx), ...identity, ...listing });
}

function withTags(operations: Operation[], wanted: readonly string[] | undefined): Operation[] {
  if (!wanted) return operations;
  const known = new Set(operations.flatMap(({ tags }) => tags));
  const unknown = wanted.filter((tag) => !known.has(tag));
  const selected = operations.filter(({ tags }) => tags.some((tag) => wanted.includes(tag)));
  if (unknown.length === 0) return selected;
  const choices = JSON.stringify([...known].sort().slice(0, 100));
  throw badApi(
    'openapi-unknown-tag',
    `No operation has the tag ${JSON.stringify(unknown[0])}. In \`tags\`, choose from ${choices}.`,
  );
}
