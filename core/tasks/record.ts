// The stored form of a task.
import { z } from 'zod';
import type { AuditFields, AuditOutcome } from '../model/audit-line.js';
import { parseJson, stringifyJson } from '../model/exact-json.js';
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
  /** The profile that it runs in. Absent for the main endpoint. */
  profile: z.string().optional(),
  /** Of the request that began it, for the audit trail. */
  origin: z.object({
    requestId: z.string(),
    address: z.string().optional(),
    session: z.string().optional(),
    client: z.string().optional(),
  }),
  /** What its runs have added to its closing audit line. */
  audit: z.custom<AuditFields>(isObject).optional(),
  /** Epoch milliseconds, all three. */
  createdAt: z.number(),
  updatedAt: z.number(),
  expiresAt: z.number(),
  /** The host that runs it, or that ended it. */
  holder: z.string(),
  /** Counts its changes. */
  revision: z.number().optional(),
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
    /** Only records of 0.4.0 lack it beside a `callId`. */
    isSuspended: z.boolean().optional(),
    hooksSeen: z.number().optional(),
    kept: z.record(z.string(), z.string()).optional(),
    waitingHook: z
      .object({ index: z.number(), id: z.string().optional(), questions: z.array(z.string()) })
      .optional(),
  }),
  /** Those without an answer yet, by the client's key. `key` is the one in the transcript. */
  questions: z.record(z.string(), z.object({ key: z.string(), request: object })),
  /** The status of a queued task that a hook has held. Its tool is not running, even while its hooks run again. */
  hold: z.string().optional(),
  /** Every key that the client has been given. */
  usedKeys: texts,
  progress: z
    .object({ progress: z.number(), total: z.number().optional(), message: z.string().optional() })
    .optional(),
  /** The id of the latest run. An earlier run has lost the task, and may not change it. */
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

const ended = common.extend({
  phase: z.literal('ended'),
  ending,
  /** The other entries that its result comes from, as through nested calls. They guard it too. */
  origins: z
    .array(
      z.object({
        plugin: z.string(),
        kind: z.enum(['tool', 'prompt', 'resource']),
        key: z.string(),
        scopes: texts.readonly(),
      }),
    )
    .optional(),
  /** For the closing audit line. */
  outcome: z.custom<AuditOutcome>((value) => typeof value === 'string').optional(),
  /** The run whose host was taken for dead. If that run finishes after all, its result replaces the failure. */
  abandonedRun: z.string().optional(),
});

const task = z.discriminatedUnion('phase', [open, ended]);

export type Task = OpenTask | EndedTask;
export type OpenTask = z.output<typeof open>;
/** In memory its `ending` is JSON text, as a result of many small objects takes several times as much once parsed. */
export type EndedTask = Omit<z.output<typeof ended>, 'ending'> & { ending: string };
export type Ending = z.output<typeof ending>;

export function revisionOf({ revision = 0 }: Task): number {
  return revision;
}

export function stringifyTask(task: Task): string {
  if (task.phase !== 'ended') return stringifyJson(task);
  return `${stringifyJson({ ...task, ending: undefined }).slice(0, -1)},"ending":${task.ending}}`;
}

/** @throws if the text is damaged or of another version. The message says which, and quotes none of the caller's data. */
export function parseTask(text: string): Task {
  const value = parseRecord(text);
  const [issue] = task.safeParse(value).error?.issues ?? [];
  if (!issue) {
    // Not zod's copy, which lacks what a later release may have added.
    const stored = value as z.output<typeof task>;
    return stored.phase === 'ended' ? { ...stored, ending: stringifyJson(stored.ending) } : stored;
  }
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
