// The service with which a plugin lists and calls other plugins' tools.
import type { AuditLine } from '../model/audit-line.js';
import type { CallerInfo, Context, RouteContext } from '../model/context.js';
import type { Listing } from '../model/entry.js';
import type { CallToolResult, ElicitRequestParams, ElicitResult } from '../model/mcp.js';

/** A tool that the host serves. It is the same object for as long as the tool has not changed. */
export interface CatalogTool {
  readonly listing: Listing;
  readonly plugin: string;
  /** As `Call.formerName`. */
  readonly formerName?: string | undefined;
  /** As `Call.standsIn`. */
  readonly standsIn?: boolean | undefined;
  /** No rule has checked them. To show them to a model, see `CatalogPlugin`. */
  readonly tags: readonly string[];
}

/** What a model may be told of a plugin. Its texts have passed the rules and the lock, and hold no secret. */
export interface CatalogPlugin {
  readonly name: string;
  /** Its `description`, or else its instructions. */
  readonly description: string | undefined;
  /** Those of its tools' tags that are fit to show. */
  readonly tags: readonly string[];
}

export interface NestedCallOptions {
  /**
   * Gets the tool that would run, after any redirect and again in each round of questions, and may refuse the call
   * with a `ToolError`. One with `status: 403` is audited as `forbidden`. It is skipped
   * for a caller who lacks the tool's scopes.
   */
  check?(tool: Listing): void;
  /** Is told when the call begins to wait for the client. `answered` resolves when that wait ends, in whichever way. */
  onQuestion?(answered: Promise<unknown>): void;
  /** The same when it begins to wait for its plugin to start. */
  onStarting?(started: Promise<unknown>): void;
  /**
   * Answers the call's confirmations, forms and links in place of a client, which a route does not have. The answer
   * counts as the caller's own, so get it from that person. If it rejects, so does the call.
   */
  elicit?(question: ElicitRequestParams): Promise<ElicitResult>;
  /** Is told how the call is audited: once for each round of questions, and once for its end. */
  onAudit?(line: Pick<AuditLine, 'requestId' | 'outcome'>): void;
}

/** Injected to list and call every plugin's tools. Each method takes the `ctx` that the host gave to `run`. */
export abstract class Catalog {
  /** The tools that this caller may call, under the names that clients see. */
  abstract list(ctx: CallerInfo): readonly Listing[];
  /**
   * Calls a tool as this caller, through the whole pipeline. A refusal is a result with `isError`. The tool's
   * questions go to the client, and no code that has run is run again.
   */
  abstract call(
    name: string,
    args: Readonly<Record<string, unknown>> | undefined,
    ctx: Context | RouteContext,
    options?: NestedCallOptions,
  ): Promise<CallToolResult>;
  /**
   * Every tool of the request's profile, whoever may call it. It is the same array until a plugin publishes.
   * `everyProfile` gives the whole host's, as for one index that all profiles share.
   */
  abstract all(ctx: CallerInfo, options?: { readonly everyProfile?: boolean }): readonly CatalogTool[];
  /**
   * Waits up to `ms` for the plugins that are starting, and may then give this caller tools. It gives the names of
   * those that are starting still.
   */
  abstract awaitStarts(ctx: Context | RouteContext, ms: number): Promise<readonly string[]>;
  /** Whether a meta tool of this name is on in the request's profile. */
  abstract hasMetaTool(name: string, ctx: CallerInfo): boolean;
  /** Every plugin that is served in the request's profile, whoever may use it. */
  abstract plugins(ctx: CallerInfo): readonly CatalogPlugin[];
}
