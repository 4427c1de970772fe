import { z } from 'zod';
import { parseJson } from '../model/exact-json.js';
import { isObject } from '../model/json.js';

export const FORMAT_VERSION = 1;

const object = z.record(z.string(), z.unknown());
const texts = z.array(z.string());

const common = z.object({
  version: z.literal(FORMAT_VERSION),
  id: z.uuid(),
  /** By the name that clients see. */
  tool: z.string(),
  /** By its plugin and its own name, which a rename leaves alone. Records of 0.4.0 lack it. */
  from: z.object({ plugin: z.string(), key: z.string() }).optional(),
  /** The tool's, when the task began. They still guard it if the tool is taken away. */
  scopes: texts,
  /** Absent without authentication. */
  caller: z
    .object({ id: z.string(), scopes: z.union([texts, z.literal('all')]), tokenInfo: object })
    .optional(),
  /** Of the request that began it, for the audit trail. */
  origin: z.object({
    requestId: z.string(),
    address: z.string().optional(),
    session: z.string().optional(),
    client: z.string().optional(),
  }),
  /** Epoch milliseconds, all three. */
  createdAt: z.number(),
  updatedAt: z.number(),
  expiresAt: z.number(),
  /** The process that runs it. */
  holder: z.string(),
});

const open = common.extend({
  phase: z.enum(['queued', 'running', 'asking']),
  call: z.object({ args: object, meta: object, revision: z.string(), capabilities: object }),
  /** Whether the request had headers, and whether a run has read them. The headers themselves are never stored. */
  headers: z.enum(['none', 'unread', 'read']),
  /** Roughly the size of the arguments that hold a secret. Those are never stored either. */
  secretBytes: z.number(),
  isIdempotent: z.boolean(),
  history: z.object({
    transcript: z.record(
      z.string(),
      z.object({ question: z.string(), answer: z.unknown().optional(), misfits: z.number().optional() }),
    ),
    callId: z.string().optional(),
    isSuspended: z.boolean().optional(),
  }),
  /** Those without an answer yet, by the client's key. `key` is the one in the transcript. */
  questions: z.record(z.string(), z.object({ key: z.string(), request: object })),
  /** Every key that the client has been given. */
  usedKeys: texts,
  progress: z
    .object({ progress: z.number(), total: z.number().optional(), message: z.string().optional() })
    .optional(),
  /** Names the latest run. A run whose name is no longer here has lost the task, and may not change it. */
  runId: z.string(),
  ranMs: z.number(),
  interruptions: z.number(),
});

const ending = z.discriminatedUnion('status', [
  z.object({ status: z.literal('completed'), result: object }),
  z.object({
    status: z.literal('failed'),
    error: z.object({ code: z.number(), message: z.string(), data: z.unknown().optional() }),
  }),
  z.object({ status: z.literal('cancelled') }),
]);

const task = z.discriminatedUnion('phase', [open, common.extend({ phase: z.literal('ended'), ending })]);

/** A task as it is stored. */
export type Task = z.output<typeof task>;
export type OpenTask = z.output<typeof open>;
export type Ending = z.output<typeof ending>;

/** How long until it expires, as far as a timer can count. */
export function lifeLeft({ expiresAt }: Task): number {
  return Math.min(Math.max(0, expiresAt - Date.now()), 2 ** 31 - 1);
}

/** @throws if the text is damaged or of another version. The message says which, and quotes none of the caller's data. */
export function parseTask(text: string): Task {
  const value = parseRecord(text);
  const [issue] = task.safeParse(value).error?.issues ?? [];
  // Not zod's copy, which lacks what a later release may have added.
  if (!issue) return value as Task;
  const version = isObject(value) ? value.version : undefined;
  if (typeof version === 'number' && version > FORMAT_VERSION)
    throw new Error(`It is of version ${version}, which needs a later release.`);
  throw new Error(`Its field "${String(issue.path[0] ?? 'version')}" is missing or wrong.`);
}

function parseRecord(text: string): unknown {
  try {
    return parseJson(text);
  } catch {
    throw new Error('It is not JSON.');
  }
}
