// Makes the record of a new task from the request that starts it.
import { randomUUID } from 'node:crypto';
import { noteAccepted } from '../model/accepted-callers.js';
import type { Caller } from '../model/caller.js';
import type { TokenInfo } from '../model/context.js';
import type { History } from '../model/history.js';
import type { Sender } from '../model/invocation.js';
import { clip, type JsonObject } from '../model/json.js';
import { sizeOfSent } from '../model/size.js';
import { originOf } from '../pipeline/gate.js';
import type { AcceptedCall } from '../pipeline/host.js';
import { secretsIn } from '../schema/secret-arguments.js';
import { FORMAT_VERSION, type OpenTask, type Task } from './record.js';

/** The parts of a request that may hold secrets. They stay in the memory of the host that accepted the task. */
export interface PrivateRequest {
  readonly headers: Readonly<Record<string, string>>;
  readonly caller: Caller | undefined;
  readonly recheck: Sender['recheck'];
  readonly meta: JsonObject;
  readonly secretArgs: JsonObject;
}

/** Splits a request into the task that is stored, and what must not be. */
export function recordRequest(
  { entry, invocation, sent, args: checked, ctx }: AcceptedCall,
  { transcript, callId, isSuspended = false, hooksSeen, kept }: History,
  { holder, ttlMs }: { holder: string; ttlMs: number },
): { task: OpenTask; privateRequest: PrivateRequest } {
  const { sender, requestId, sessionId, clientName, revision } = invocation;
  const { caller, address, recheck } = sender;
  const { headers, meta } = ctx;
  const args = withoutSecrets(sent, entry.input.advertised, entry.input.visible?.(checked) ?? checked);
  const secretArgs = Object.fromEntries(Object.entries(sent).filter(([name]) => !Object.hasOwn(args, name)));
  const { plugin, key } = originOf(entry);
  const now = Date.now();
  const task: OpenTask = {
    version: FORMAT_VERSION,
    id: randomUUID(),
    tool: entry.listing.name,
    from: { plugin, key },
    scopes: [...entry.scopes],
    caller: caller && {
      id: caller.id,
      scopes: caller.scopes === 'all' ? 'all' : [...caller.scopes],
      tokenInfo: { ...caller.tokenInfo, claims: withoutSecrets(caller.tokenInfo.claims) },
    },
    profile: sender.profile,
    origin: { requestId, address, session: sessionId, client: clientName && clip(clientName, 100) },
    createdAt: now,
    updatedAt: now,
    expiresAt: now + ttlMs,
    holder,
    phase: 'queued',
    // As they were sent: the checked ones may not be JSON, and hold the values that the operator has fixed.
    call: { args, meta: withoutSecrets(meta), revision, capabilities: invocation.capabilities() },
    headers: Object.keys(headers).length === 0 ? 'none' : entry.checkHeaders ? 'read' : 'unread',
    secretBytes: roughSize(secretArgs),
    isIdempotent: entry.listing.annotations?.idempotentHint === true,
    history: { transcript, callId, isSuspended, hooksSeen, kept },
    questions: {},
    usedKeys: [],
    runId: 'none',
    ranMs: 0,
    interruptions: 0,
  };
  return { task, privateRequest: { headers, caller, recheck, meta, secretArgs } };
}

export function callerOf({ caller }: Task): Caller | undefined {
  if (!caller) return undefined;
  const { id, scopes, tokenInfo } = caller;
  const restored: Caller = {
    id,
    scopes: scopes === 'all' ? scopes : new Set(scopes),
    tokenInfo: tokenInfo as unknown as TokenInfo,
  };
  // Its token alone does not tell a plugin the implied scopes.
  noteAccepted(restored);
  return restored;
}

/** In whole KiB, so as not to tell how long a password is. */
function roughSize(fields: JsonObject): number {
  if (Object.keys(fields).length === 0) return 0;
  return Math.ceil(sizeOfSent(fields) / 1024) * 1024;
}

/** Models send objects as JSON text, so a secret within one shows only in the `checked` fields. */
function withoutSecrets(
  fields: Readonly<JsonObject>,
  schema: JsonObject = {},
  checked: JsonObject = {},
): JsonObject {
  const isPlain = ([name, value]: [string, unknown]) =>
    [value, checked[name]].every((form) => secretsIn(schema, [name], form).length === 0);
  return Object.fromEntries(Object.entries(fields).filter(isPlain));
}
