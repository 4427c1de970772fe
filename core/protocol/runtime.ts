import type { Implementation, RequestStateCodec, ServerEventBus } from '@modelcontextprotocol/server';
import type { Logger } from 'pino';
import type { Audit } from '../call/audit.js';
import type { History } from '../call/context.js';
import type { CallSettings } from '../call/run.js';
import type { Catalog } from '../catalog/catalog.js';
import type { Caller } from '../model/caller.js';
import type { Workload } from '../time/deadline.js';

/** One load of the config and its plugins. A call keeps the generation that it started on. */
export interface Generation {
  readonly info: Implementation;
  readonly instructions: string | undefined;
  readonly catalog: Catalog;
  readonly settings: CallSettings;
  readonly calls: Workload;
}

export interface RequestState extends History {
  /** A digest of the caller, method, name and arguments that the answers are for. */
  readonly call: string;
}

/** What every connection shares. */
export interface Runtime {
  current: Generation;
  readonly log: Logger;
  readonly audit: Audit;
  readonly bus: ServerEventBus;
  readonly states: RequestStateCodec<RequestState>;
}

/** What a transport knows about one request. */
export interface Visit {
  readonly caller?: Caller;
  headers(): Readonly<Record<string, string>>;
  /** The client takes one JSON body, so nothing can be sent before the result. */
  readonly jsonOnly?: boolean;
  /** A 2025 request served without a session. */
  readonly sessionless?: boolean;
  /** The revision that a request without a session declares. */
  readonly revision?: string;
}

/** How long a person has to answer a question. */
export const ANSWER_SECONDS = 600;
