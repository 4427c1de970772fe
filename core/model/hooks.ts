// What a plugin adds to the host besides entries: hooks, routes and meta tools.

import type { AuditDetails, AuditLine } from './audit-line.js';
import type { CallerInfo, RouteContext, TokenInfo } from './context.js';
import type { CredentialRequest } from './credentials.js';
import type { DryCall, DryVerdict } from './dry-run.js';
import type { Call, Entry, Listing, Owner } from './entry.js';
import type { Finding } from './finding.js';
import type { Notice } from './invocation.js';
import type { JsonObject } from './json.js';
import type {
  CallToolResult,
  CompleteResult,
  GetPromptResult,
  InputRequest,
  ReadResourceResult,
} from './mcp.js';
import type { Profile } from './profile.js';

/** The result of a call as MCP has it: a tool's `content`, a prompt's `messages` or a resource's `contents`. */
export type CallResult = Partial<CallToolResult & GetPromptResult & ReadResourceResult & CompleteResult>;

/** What a call sends its client before its result: progress, a log line or a question. */
export type CallNotice = Notice | { readonly type: 'question'; readonly question: InputRequest };

/** Where a text that is about to be recorded comes from. */
export interface TextSource {
  /** The plugin that the request reached, if any, and then those of its nested calls. */
  readonly plugins: readonly string[];
  /** For a value in the arguments: the name of its field. */
  readonly field?: string;
}

export interface ListRequest extends CallerInfo {
  /** `true` for a client's `tools/list`, `false` for `Catalog.list`. */
  readonly isForClient: boolean;
  /** The names of every plugin's meta tools. In a client's list, each takes the place of an ordinary tool of its name. */
  readonly metaTools: readonly string[];
}

/** A `tools/call` that has not been looked up yet. Its arguments are as they were sent. */
export interface ToolRequest extends CallerInfo {
  readonly name: string;
  readonly args: Readonly<Record<string, unknown>>;
}

/** The call that takes a request's place. */
export interface Redirect {
  readonly name: string;
  readonly args: Readonly<Record<string, unknown>>;
  /**
   * Gets the tool of that name, or `undefined` if there is none, and may refuse the call with a `ToolError`. It is
   * skipped for a caller who lacks the tool's scopes.
   */
  check?(tool: Listing | undefined): void;
}

/** A tool that would be served, to any caller. */
export interface CheckedTool extends Pick<Call, 'listing' | 'plugin' | 'formerName' | 'isMeta'> {
  /** As its plugin gave it, so with the parameters that the operator has fixed. */
  readonly inputSchema: JsonObject;
}

/** What a `check` hook gets. */
export interface CheckRequest {
  readonly tools: readonly CheckedTool[];
  /** `false` if the glob may also fit tools that are unknown, as their server is down or lists only to callers. */
  isComplete(glob: string): boolean;
  /** Each glob, or alternative in `{a,b}`, that surely fits no tool. `hint` is a sentence to append, or empty. */
  unmatched(globs: readonly string[]): { readonly glob: string; readonly hint: string }[];
}

/** Globs in a plugin's options that protect tools, as `guardMatcher` reads them. */
export interface ToolGuard {
  /** The `rule` of its findings. */
  readonly rule: string;
  /** What to call it in a sentence, such as `the policy "deletes"`. */
  readonly name: string;
  readonly tools: readonly string[];
  /** Whether a tool that a misspelled glob was probably meant for is withheld, or in which profiles. Default: `true`. */
  readonly withholds?: boolean | readonly string[];
  /** Whether it may ask for consent, so that under `confirmByToken` even its read-only tools list the token. */
  readonly asks?: boolean;
  /** The claims that it reads, by name or dotted path, which `audit` hooks then get. */
  claims?(): readonly string[] | 'all' | Promise<readonly string[] | 'all'>;
  /** A text that changes whenever its verdict on a call may. A dry run then knows which guards a call has passed. */
  readonly test?: string;
}

/** What a `withhold` hook is asked about. Its listing has no schemas. `guardMatcher` takes it. */
export type OfferedTool = Pick<Call, 'listing' | 'plugin' | 'formerName' | 'isMeta' | 'standsIn'>;

/** Whom an `authenticate` hook has recognised. The entry of `auth` decides which scopes follow. */
export type Identity =
  /** A person or program with a token's claims. `iss` and `sub` identify them, and `exp` ends their streams. */
  | { readonly claims: Readonly<Record<string, unknown>> & { readonly iss: string; readonly sub: string } }
  /** The holder of a key, by its name. Keys of one name are different callers if `iss` differs. `*` is every scope. */
  | ({
      readonly key: string;
      readonly iss: string;
      readonly scopes: readonly string[];
      readonly exp?: number;
    } & Pick<TokenInfo, 'owner' | 'owners'>);

// biome-ignore lint/suspicious/noConfusingVoidType: a method without a `return` has this type
type Optional<T> = T | undefined | void;

/** The `run` method of each kind of hook. */
export interface HookMethods {
  beforeCall(call: Call): void | Promise<void>;
  beforeRun(call: Call): void | Promise<void>;
  afterCall(call: Call, result: CallResult): Optional<object> | Promise<Optional<object>>;
  notice(call: Call, notice: CallNotice): Optional<CallNotice>;
  audit(line: AuditLine, details: AuditDetails): unknown;
  auditText(text: string, source: TextSource): Optional<string>;
  listTools(tools: readonly Listing[], request: ListRequest): Optional<readonly Listing[]>;
  withhold(tool: OfferedTool): Optional<Pick<Finding, 'rule' | 'message' | 'fix'>>;
  withholdPlugin(name: string): Optional<string>;
  redirect(request: ToolRequest): Optional<Redirect>;
  check(request: CheckRequest): Optional<readonly Finding[]> | Promise<Optional<readonly Finding[]>>;
  dryRun(call: DryCall): Optional<DryVerdict> | Promise<Optional<DryVerdict>>;
  authenticate(credential: string): Optional<Identity> | Promise<Optional<Identity>>;
  admit(caller: CallerInfo): void;
  profiles(): readonly Profile[];
  activeIn(profile: string | undefined): boolean;
  credential(request: CredentialRequest): Optional<string> | Promise<Optional<string>>;
}

export type HookName = keyof HookMethods;

export const HOOK_NAMES: readonly HookName[] = [
  'beforeCall',
  'beforeRun',
  'afterCall',
  'notice',
  'audit',
  'auditText',
  'listTools',
  'withhold',
  'withholdPlugin',
  'redirect',
  'check',
  'dryRun',
  'authenticate',
  'admit',
  'profiles',
  'activeIn',
  'credential',
];

export interface HookOptions {
  /** Runs it before the hooks of its kind that do not say so, whatever the config's order. */
  readonly first?: boolean;
  /** For an `audit` hook: its details also have the call's arguments and result. */
  readonly payloads?: boolean;
}

export interface PluginHook<Name extends HookName = HookName> extends HookOptions {
  readonly name: Name;
  readonly className: string;
  readonly owner: Owner;
  readonly run: HookMethods[Name];
}

/** Each kind's hooks, in the config's order. */
export type Hooks = { readonly [Name in HookName]: readonly PluginHook<Name>[] };

export interface PluginRoute {
  readonly method: string;
  /** Without a slash at its end. It may end in `/*`. */
  readonly path: string;
  readonly scopes: readonly string[];
  readonly isPublic: boolean;
  readonly anyCaller: boolean;
  readonly sameOrigin?: boolean;
  readonly home?: number;
  readonly owner: Owner;
  run(request: Request, ctx: RouteContext): unknown;
}

/** Whether it is open without a scope, whatever `unscoped` says. */
export function needsNoScope({ isPublic, anyCaller, scopes }: PluginRoute): boolean {
  return isPublic || (anyCaller && scopes.length === 0);
}

export interface Extensions {
  readonly hooks: readonly PluginHook[];
  readonly routes: readonly PluginRoute[];
  readonly metaTools: readonly Entry[];
  readonly guards: readonly ToolGuard[];
}

/** The extensions of all plugins, in the config's order. */
export interface Joined extends Omit<Extensions, 'hooks'> {
  readonly hooks: Hooks;
}

export function joinExtensions(plugins: readonly Extensions[]): Joined {
  const all = plugins.flatMap((plugin) => plugin.hooks).sort((a, b) => Number(!a.first) - Number(!b.first));
  const hooks = HOOK_NAMES.map((kind) => [kind, all.filter((hook) => hook.name === kind)]);
  return {
    hooks: Object.fromEntries(hooks),
    routes: plugins.flatMap((plugin) => plugin.routes),
    metaTools: plugins.flatMap((plugin) => plugin.metaTools),
    guards: plugins.flatMap((plugin) => plugin.guards),
  };
}

/** Whether a route's path takes this one. `/files/*` takes `/files` and everything below it. */
export function takesPath(pattern: string, path: string): boolean {
  return pattern.endsWith('/*') ? `${path}/`.startsWith(pattern.slice(0, -1)) : pattern === path;
}

export function describeRoute({ method, path }: PluginRoute): string {
  return `${method} ${path || '/'}`;
}
