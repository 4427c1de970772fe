// An entry is a tool, prompt or resource in the one form that the registry and the pipeline work with.

import type { Logger } from 'pino';
import type { CallerInfo, CallSecrets, Context } from './context.js';
import type { JsonObject } from './json.js';
import type { Hold } from './outcome.js';

export type Kind = 'tool' | 'prompt' | 'resource';

export const KINDS: readonly Kind[] = ['tool', 'prompt', 'resource'];

export interface Annotations {
  readonly readOnlyHint?: boolean;
  readonly destructiveHint?: boolean;
  readonly idempotentHint?: boolean;
  readonly openWorldHint?: boolean;
}

/** An entry exactly as clients get it. It may have fields that this host does not know. */
export interface Listing {
  readonly name: string;
  readonly title?: string;
  readonly description?: string;
  readonly annotations?: Annotations;
  readonly inputSchema?: JsonObject;
  readonly outputSchema?: JsonObject;
  readonly uri?: string;
  readonly uriTemplate?: string;
  readonly mimeType?: string;
  readonly [field: string]: unknown;
}

export type Checked<T> = { readonly value: T } | Unfit;

export interface Unfit {
  readonly problems: readonly string[];
  /** Whether a refinement has failed, whose code may have read any value within its place. */
  readonly isByCode?: boolean;
  /** For a dry run: the parameters as they would have been passed on. One that does not fit may be left out. */
  others?(): Promise<JsonObject | undefined>;
}

/** An entry's parameters. A prompt's arguments and a template's variables are parameters too. */
export interface Input {
  /** One object schema, as clients get it. */
  readonly advertised: JsonObject;
  /** Repairs and checks what a client sent. The check is compiled on first use. Problems go by `listed`, an overridden schema. */
  check(
    sent: JsonObject,
    depth: number,
    listed?: JsonObject,
    caller?: CallerInfo,
  ): Promise<Checked<JsonObject>>;
  /** The checked arguments without those that the operator fixed, which callers may not learn. */
  visible?(args: JsonObject): JsonObject;
  /** The parameters that the operator has fixed, with their values as written. */
  readonly fixed?: readonly (readonly [path: readonly string[], value: unknown])[];
  /** Whether the operator has fixed the parameter at this dotted path, or one that holds it. */
  isFixed?(path: string): boolean;
}

export interface Output {
  readonly advertised: JsonObject;
  check(structured: unknown): Promise<Checked<unknown>>;
}

/** A call as hooks and middleware see it. It is frozen at every depth. */
export interface Call {
  readonly kind: Kind;
  /** `tools/call`, `prompts/get`, `resources/read`, `resources/subscribe` or `completion/complete`. */
  readonly method: string;
  readonly name: string;
  /** What it would be called, had the operator not renamed it or the host not given it a hash. */
  readonly formerName: string | undefined;
  readonly plugin: string;
  /** As the caller is served it, before any `listTools` hook. */
  readonly listing: Listing;
  /** Whether it is one of a plugin's `metaTools`, whose nested calls come here by themselves. */
  readonly isMeta: boolean;
  /** Whether it is a stand-in, after which the call of the tool that was asked for comes here by itself. */
  readonly standsIn?: boolean | undefined;
  readonly annotations: Annotations;
  /** The checked arguments, by their names on the wire. */
  readonly args: Readonly<Record<string, unknown>>;
  /** For a nested call: the `requestId` of the call that made it. */
  readonly parent: string | undefined;
  /** `requested` if the call is about to become a task, and `running` within that task. */
  readonly task: 'requested' | 'running' | undefined;
  /** Within a task: until when its result can be fetched, in epoch milliseconds. */
  readonly taskExpiresAt: number | undefined;
  /** Whether this call has been here before: it now brings the answer to a question, or runs as a task. */
  readonly isRepeat: boolean;
  readonly ctx: Context;
  /** In a `beforeCall` hook: has the host ask the user, once for all such reasons and after all those hooks. */
  requireConsent(reason: string): void;
  /**
   * In a `beforeCall` or `beforeRun` hook: ends this run of a task by throwing, and has the task run again from the top
   * later. It returns if the call cannot be held, as when it is no task, so refuse the call on the next line.
   */
  holdTask(hold: Hold): void;
  /** In a `beforeRun` hook: `listener` is awaited if this run fails before its handler, or after `ctx.markNotRun()`. */
  onNotRun(listener: () => unknown): void;
}

/** `next()` gives what `run` returned, or rejects with what it threw. */
export type Middleware = (call: Call, next: () => Promise<unknown>) => unknown;

/** The plugin that an entry belongs to. */
export interface Owner {
  readonly name: string;
  readonly log: Logger;
  readonly middleware: readonly Middleware[];
  /** Masked in all that the plugin sends to a client. */
  readonly secrets?: SecretMask;
  /** Those, and the secrets among its options and `fixed` values, which it may mean to return. */
  readonly unlogged?: SecretMask;
  /** Set while what its source has published is a remembered listing. */
  remembered?(): Remembered | undefined;
  /** Counts its running calls. */
  readonly calls?: { begin(): void; end(): void };
}

/** As in `Publication`. */
export interface Remembered {
  refresh(signal: AbortSignal): Promise<unknown>;
  readonly listedAt: number | undefined;
}

/** As much of `Secrets` as the pipeline needs. */
export interface SecretMask {
  readonly isEmpty: boolean;
  child(...others: SecretMask[]): SecretMask & CallSecrets;
  forLog(): SecretMask;
  mask(text: string): string;
  maskJson(json: string, except?: Pick<ReadonlySet<string>, 'has'>): string;
}

export interface Location {
  readonly file: string;
  readonly line: number;
}

/** One client's interest in a resource. */
export interface Subscription extends CallerInfo {
  readonly uri: string;
  /** As `ctx.sessionId`. */
  readonly sessionId: string | undefined;
  /** As `ctx.clientId`. */
  readonly clientId: string;
  /** Masked in what `subscribe` throws. */
  readonly secrets: CallSecrets;
  /** Aborts when the client unsubscribes or goes, or when the resource is replaced or closed to it. */
  readonly signal: AbortSignal;
  /** Tells this one subscriber that the resource has changed. `Notifier` tells them all. */
  updated(): void;
}

/** A request for suggestions. */
export interface CompletionRequest {
  /** The parameter that the user is filling in. */
  readonly name: string;
  readonly typed: string;
  /** The parameters that they have already filled in. */
  readonly args: Readonly<Record<string, string>>;
}

/** A tool, prompt or resource, whatever it was made from. */
export interface Entry {
  readonly kind: Kind;
  readonly listing: Listing;
  readonly owner: Owner;
  /** The listing before the operator's prefix and overrides. The plugin's own middleware goes by this one. */
  readonly original: Listing;
  /** As `Call.formerName`. */
  readonly formerName?: string;
  /** The profiles that must not have it, as a misspelled guard of theirs was probably meant for it. */
  readonly withheldIn?: readonly string[];
  /** A class or a definition that its plugin declared, or either one published by a source. */
  readonly origin: 'class' | 'definition' | 'source';
  readonly scopes: readonly string[];
  readonly timeoutMs?: number;
  readonly maxTimeoutMs?: number;
  readonly task?: 'optional' | 'required';
  readonly deferTask?: boolean;
  readonly siblings?: readonly string[];
  readonly tags?: readonly string[];
  /** One of a plugin's `metaTools`, which the registry does not hold. */
  readonly isMeta?: boolean;
  /** It can be used, but is in no list. */
  readonly unlisted?: boolean;
  /** For a tool: see `ToolData.standsIn`. */
  readonly standsIn?: boolean;
  /** For a tool with an App: the resource that holds its page. It is served while the tool is. */
  readonly page?: Entry;
  readonly input: Input;
  /** The optional parameters that its source has added, which the lock does not withhold it for. */
  readonly addedParameters?: readonly string[];
  readonly output?: Output;
  /** For a URI template. */
  readonly template?: {
    readonly variables: readonly string[];
    /** Those of them in `{?a}` or `{&a}`. */
    readonly queryVariables: readonly string[];
    /** The variables that a URI gives, still percent-encoded, if it fits. */
    match(uri: string): [name: string, encoded: string][] | undefined;
    /** One of those as the text, list or object that `input` takes. Throws a `URIError` for a bad escape. */
    decode(name: string, encoded: string, input: JsonObject): unknown;
  };
  /** For a resource: whether it also reads this URI. */
  covers?(uri: string): boolean;
  /** For a resource: it also reads what its plugin's results link to, for the caller who got the link. */
  readonly readsLinks?: boolean;
  /** Checks the HTTP headers that it reads. The result is `handle`'s third argument. */
  checkHeaders?(headers: Readonly<Record<string, string>>, depth: number): Promise<Checked<JsonObject>>;
  handle(args: JsonObject, ctx: Context, headers?: JsonObject): unknown;
  /** `undefined` leaves the suggestions to the parameter's `enum`. */
  complete?(request: CompletionRequest, ctx: Context): unknown;
  subscribe?(subscription: Subscription): unknown;
  /** Where it, or one of its top-level parameters, was written. Costly, so asked only for a message. */
  locate?(param?: string): Location | undefined;
}

/** What requests know an entry by: a resource's URI or template, or else its name. */
export function keyOf({ kind, listing }: Pick<Entry, 'kind' | 'listing'>): string {
  return kind === 'resource' ? String(listing.uri ?? listing.uriTemplate) : listing.name;
}

/** Ask it as the entry is looked up, since the answer is about the source's latest publication. */
export function rememberedOf({ origin, owner }: Entry): Remembered | undefined {
  return origin === 'source' ? owner.remembered?.() : undefined;
}
