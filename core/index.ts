export type { Logger } from 'pino';
export { z } from 'zod';
export type { Abilities, Context, QuestionOptions, TokenInfo } from './authoring/context.js';
export { Header, Param, Prompt, Resource, type Runnable, Service, Tool } from './authoring/decorators.js';
export { NotFoundError, ToolError } from './authoring/errors.js';
export {
  type Class,
  inject,
  LOGGER,
  Notifier,
  OPTIONS,
  type Resolve,
  type Token,
} from './authoring/injection.js';
export type {
  Annotations,
  Completer,
  CompletionContext,
  ParamOptions,
  PromptOptions,
  ResourceOptions,
  ToolOptions,
} from './authoring/metadata.js';
export { type Call, definePlugin, type Middleware, type Plugin, type Provider } from './authoring/plugin.js';
export { type Reply, reply } from './authoring/reply.js';
export { type Infer, type JsonSchema, jsonSchema, type Schema } from './authoring/schema.js';
export { type ConfigInput, defineConfig } from './config/schema.js';
export type { Host } from './host.js';
export { createHost } from './host.js';
export type { Finding } from './rules/types.js';
export { StartupError } from './startup-error.js';
