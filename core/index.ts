// The public API: everything that a plugin or a config imports from `flowforge-mcp`.
export type { Logger } from 'pino';
export { z } from 'zod';
export { maskArguments } from './audit/keep.js';
export type { App } from './authoring/app.js';
export {
  Catalog,
  type CatalogPlugin,
  type CatalogTool,
  type NestedCallOptions,
} from './authoring/catalog.js';
export {
  formatTable,
  formatTime,
  parseDuration,
  requireSharedStore,
  systemUser,
  usageError,
} from './authoring/commands.js';
export {
  type CallerTokens,
  Credentials,
  type FillOptions,
  type TokenOptions,
} from './authoring/credentials.js';
export {
  Command,
  Header,
  Hook,
  Param,
  Prompt,
  Resource,
  Route,
  type Runnable,
  Service,
  Tool,
} from './authoring/decorators.js';
export {
  definePrompt,
  defineResource,
  defineTool,
  type PromptDefinition,
  type ResourceDefinition,
  type ToolDefinition,
} from './authoring/definitions.js';
export { NotFoundError, RpcError, ToolError } from './authoring/errors.js';
export {
  HostControl,
  type HostStatus,
  type PluginStatus,
  type ReloadResult,
  Reporter,
  type ServedTool,
} from './authoring/host-control.js';
export {
  Notifier,
  type Publication,
  Publisher,
  Roots,
  Setup,
  Site,
  type StartMode,
} from './authoring/host-services.js';
export { type Class, inject, LOGGER, OPTIONS, type Resolve, type Token } from './authoring/injection.js';
export {
  type ClientView,
  Inventory,
  type InventoryTool,
  type LockChange,
  type LockChanges,
  type ToolInventory,
  type ViewAs,
} from './authoring/inventory.js';
export type {
  Completer,
  CompletionContext,
  ParamOptions,
  PromptOptions,
  ResourceOptions,
  RouteOptions,
  ToolOptions,
} from './authoring/metadata.js';
export { onePerHost } from './authoring/one-per-host.js';
export { definePlugin, type Plugin, type Provider } from './authoring/plugin.js';
export { type RawReply, type Reply, reply } from './authoring/reply.js';
export {
  type Page,
  type ProviderToken,
  type SignedInClient,
  SignIn,
  type Visitor,
  type VisitorOptions,
} from './authoring/sign-in.js';
export { type KeyValues, Store, type StoreListOptions, type StoreWriteOptions } from './authoring/store.js';
export { createRevision, type Db, type Revised, revise, TableWatcher } from './authoring/watcher.js';
export { printable, printableJson } from './cli/report/printable.js';
export { isLoopback } from './config/address.js';
export { parseEnvFile, realEnvironment } from './config/env-file.js';
export { type ConfigInput, defineConfig } from './config/schema.js';
export { scopesSchema } from './config/scopes.js';
export { mayMatchPrefix, nameMatcher, toolFilterSchema } from './config/tool-filter.js';
export { type GuardedTool, guardMatcher } from './config/tool-guard.js';
export { VERSION } from './config/version.js';
export { shortPath } from './diagnostics/location.js';
export { StartupError } from './diagnostics/startup-error.js';
export { didYouMean } from './diagnostics/suggest.js';
export { createHost, type Host } from './host/index.js';
export { accessOf, holdsScopes, scopesOf } from './model/accepted-callers.js';
export type { Audience, Selection } from './model/audience.js';
export type { AuditDetails, AuditFields, AuditLine, Kept } from './model/audit-line.js';
export { Budget } from './model/budget.js';
export { claimAt } from './model/caller.js';
export { clipList } from './model/clip-list.js';
export type { CommandContext, CommandOptions, Serving } from './model/commands.js';
export type {
  Abilities,
  CallerInfo,
  Context,
  Origin,
  QuestionOptions,
  RouteContext,
  TokenInfo,
  WholeCall,
} from './model/context.js';
export type { CredentialNeed, CredentialRequest, OAuthTarget, TokenRefusal } from './model/credentials.js';
export type {
  DryCall,
  DryRequest,
  DryRun,
  DryTarget,
  DryVerdict,
  PastCaller,
  Refusal,
  Undecided,
  Unknown,
} from './model/dry-run.js';
export type { EditableConfig, TriedPlugin } from './model/editable-config.js';
export type { Annotations, Call, Listing, Middleware, Subscription } from './model/entry.js';
export { ExactNumber, parseJson, roundNumbers, stringifyJson } from './model/exact-json.js';
export { decodeUtf8, EncodingError, readTextFile, realPath, replaceFile } from './model/files.js';
export type {
  CallNotice,
  CallResult,
  CheckedTool,
  CheckRequest,
  Identity,
  ListRequest,
  OfferedTool,
  Redirect,
  TextSource,
  ToolGuard,
  ToolRequest,
} from './model/hooks.js';
export { clip } from './model/json.js';
export { foreignCommentLine, isCommentedJson, jsonProblem, withoutComments } from './model/json-text.js';
export type { Hold } from './model/outcome.js';
export {
  isSamePerson,
  normalizeCaller,
  ownerChains,
  type Person,
  personOf,
} from './model/person.js';
export { escapePlaceholders } from './model/personal.js';
export type { Profile, ProfileEntry } from './model/profile.js';
export { type Infer, type JsonSchema, jsonSchema, type Schema } from './model/schema.js';
export { expandScopes, type Scopes, scopesMeeting, splitScopes } from './model/scopes.js';
export { fieldsOf, selectPaths } from './model/select.js';
export { sizeOf, sizeOfJson } from './model/size.js';
export { type Migration, StoreError, type Tables } from './model/tables.js';
export { isForModels } from './model/visibility.js';
export * from './outbound/index.js';
export { maskForReview } from './pipeline/review.js';
export { escapeInvisible } from './rules/text/invisible.js';
export { verbOf } from './rules/text/names.js';
export type { Finding } from './rules/types.js';
export { resolve as resolveRef } from './schema/branches.js';
export { type UndeclaredKey, undeclaredKeys } from './schema/undeclared-keys.js';
export { normalizeUri } from './schema/uri.js';
export { walk as walkSchema } from './schema/walk.js';
export { withinCpuTime } from './schema/watchdog.js';
export { isSecretName } from './secrets/recognize.js';
export { Secrets } from './secrets/secrets.js';
export { loadTokenPattern } from './secrets/tokens.js';
export { WORD_START } from './secrets/word-start.js';
export { Cipher } from './store/encryption.js';
export { isRunning, newHolder } from './store/holder.js';
export { KeyedQueue } from './time/keyed-queue.js';
export { SingleFlight } from './time/single-flight.js';
export { mapInSlices } from './time/slices.js';
export { type Evictable, FairBudget } from './transports/fair-budget.js';
export { idAtEdge, LineReader, startsAnswer } from './transports/lines.js';
