// Makes a tool definition for each selected operation of a document.

import {
  type Catalog,
  type Credentials,
  clipList,
  type DownloadBudget,
  defineTool,
  Reachability,
  type Reporter,
  type Secrets,
  type Setup,
  type ToolDefinition,
} from 'flowforge-mcp';
import { ApiClient } from './client.js';
import type { ApiDocument } from './document/document.js';
import { oauthTarget } from './document/oauth-target.js';
import { listOperations, type Operation, type Withheld } from './document/operations.js';
import { defaultTokenUrl, keyNames, scopeOf } from './document/security.js';
import { baseUrlOf } from './document/servers.js';
import { configError, OperationError } from './errors.js';
import type { Options } from './options.js';
import { ApiCredentials } from './request/credentials.js';
import { TokenProvider } from './request/tokens.js';
import { responseLimits } from './response/limits.js';
import { SchemaConverter } from './schema/converter.js';
import { type ConversionSettings, type ConvertedOperation, convertOperation } from './tool/convert.js';
import { SelectArguments } from './tool/select.js';

interface Services {
  readonly secrets: Secrets;
  readonly budget: DownloadBudget;
  readonly personal: Credentials;
  readonly catalog: Catalog;
  readonly reporter: Reporter;
}

/** Operations that `tags` or `tools` leave out are never converted. */
export function makeTools(
  document: ApiDocument,
  options: Options,
  setup: Setup,
  { secrets, budget, personal, catalog, reporter }: Services,
): { tools: ToolDefinition[]; withheld: Withheld[]; reachability: Reachability } {
  const baseUrl = baseUrlOf(document, options);
  const { operations, unreadable } = listOperations(document);
  const served = withTags(operations, options.tags).filter(({ name }) => setup.keeps(name));
  const { oauth } = options;
  const tokens =
    oauth?.perUser || oauth?.exchange
      ? personal.oauth(oauthTarget(oauth, document, baseUrl, served))
      : oauth &&
        new TokenProvider(oauth, new URL(oauth.tokenUrl ?? defaultTokenUrl(document, baseUrl)), secrets);
  const credentials = new ApiCredentials(options, baseUrl, keyNames(document), secrets, setup, personal);
  const reachability = new Reachability(baseUrl, reporter, {
    timeoutMs: options.timeoutMs ?? setup.limits.callMs,
    isNamed: options.baseUrl !== undefined,
  });
  const client = new ApiClient(
    credentials,
    tokens,
    (ctx) => responseLimits(setup, catalog.hasMetaTool('read_result', ctx), budget, options.answerBytes),
    reachability,
  );
  const settings: ConversionSettings = {
    document,
    converter: new SchemaConverter(document),
    selects: new SelectArguments(document),
    baseUrl,
    hasConfiguredBaseUrl: options.baseUrl !== undefined,
    int64AsText: options.int64AsText,
    isSupplied: (location, name) => credentials.supplies(location, name),
  };

  const tools: ToolDefinition[] = [];
  const withheld = unreadable.filter(({ name }) => setup.keeps(name));
  for (const operation of served) {
    const { name, tags } = operation;
    try {
      const identity = { name, tags, timeoutMs: options.timeoutMs };
      const scope = oauth && scopeOf(operation, document);
      tools.push(toTool(identity, convertOperation(operation, settings), scope, client));
    } catch (error) {
      if (!(error instanceof OperationError)) throw error;
      withheld.push({ name, reason: error.message });
    }
  }
  return { tools, withheld, reachability };
}

// A separate function, so that the `run` closure does not keep the document in memory.
function toTool(
  identity: { name: string; tags: readonly string[]; timeoutMs: number | undefined },
  { endpoint, ...listing }: ConvertedOperation,
  scope: string | undefined,
  client: ApiClient,
): ToolDefinition {
  return defineTool({
    run: (args, ctx) => client.call(endpoint, scope, args, ctx),
    addedParameters: endpoint.takesSelect ? ['select'] : undefined,
    ...identity,
    ...listing,
  });
}

function withTags(operations: Operation[], wanted: readonly string[] | undefined): Operation[] {
  if (!wanted) return operations;
  const known = new Set(operations.flatMap(({ tags }) => tags));
  const unknown = wanted.filter((tag) => !known.has(tag));
  const selected = operations.filter(({ tags }) => tags.some((tag) => wanted.includes(tag)));
  if (unknown.length === 0) return selected;
  const choices = `[${clipList(
    [...known].sort().map((tag) => JSON.stringify(tag)),
    2000,
    ',',
  )}]`;
  throw configError(
    'openapi-unknown-tag',
    `No operation has the tag ${JSON.stringify(unknown[0])}. In \`tags\`, choose from ${choices}.`,
  );
}
