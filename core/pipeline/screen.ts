// Checks scopes and the rate limit for HTTP, before the pipeline starts.
import type { AuditFacts } from '../audit/index.js';
import type { Sender } from '../model/invocation.js';
import { isObject, type JsonObject } from '../model/json.js';
import { Failure } from '../model/outcome.js';
import type { Snapshot, Target } from '../model/snapshot.js';
import { TASK_METHODS } from '../model/tasks.js';
import type { PipelineHost } from './host.js';
import { countCalls } from './rate-limit.js';
import { lackOfScopes } from './scopes.js';

export const CALLS: ReadonlySet<unknown> = new Set([
  'tools/call',
  'prompts/get',
  'resources/read',
  'completion/complete',
]);

interface Use extends Target {
  readonly method: string;
}

/** A refused message, with the first request that it was refused for. */
export interface Screening extends AuditFacts {
  readonly method?: string;
  readonly failure: Failure;
}

/**
 * Runs the scopes and rate limit stages ahead of time on all the requests in a message, since HTTP must refuse
 * with a status before anything runs or a stream opens. The pipeline then skips the two.
 */
export async function screen(
  host: PipelineHost,
  sender: Sender,
  requests: readonly JsonObject[],
): Promise<Screening | undefined> {
  const snapshot = host.current.snapshotFor(sender);
  const targets = new Map<unknown, Target>();
  const uses: Use[] = [];
  for (const request of requests) {
    const { method, params } = request;
    if (sender.caller && TASK_METHODS.includes(method as string) && isObject(params)) {
      const failure = await host.tasks.refusal(params.taskId, sender);
      if (failure?.kind === 'forbidden') return { method: String(method), failure };
    }
    for (const target of targetsOf(host, snapshot, request, sender)) {
      uses.push({ method: String(request.method), ...target });
      if (CALLS.has(request.method)) targets.set(request.id, target);
    }
  }
  const barred = uses.filter(({ entry }) => !snapshot.allows(sender.caller, entry));
  if (barred[0]) return { ...audited(barred[0]), failure: lackOfScopes(barred.map(({ entry }) => entry)) };
  const calls = requests.filter(({ method }) => CALLS.has(method)).length;
  const failure = calls > 0 ? await countCalls(host, sender, calls) : undefined;
  if (failure) return { ...(uses[0] && audited(uses[0])), failure };
  sender.screened = { snapshot, targets };
  return undefined;
}

function audited({ method, entry, args }: Use): Omit<Screening, 'failure'> {
  return { method, entry, sent: method === 'completion/complete' ? undefined : args };
}

function targetsOf(
  { links }: PipelineHost,
  snapshot: Snapshot,
  { method, params }: JsonObject,
  sender: Sender,
): Target[] {
  if (!isObject(params)) return [];
  const found =
    method === 'subscriptions/listen'
      ? listenedUris(params).map((uri) => links.find(snapshot, 'resources/subscribe', { uri }, sender))
      : CALLS.has(method) || method === 'resources/subscribe'
        ? [links.find(snapshot, String(method), params, sender)]
        : [];
  return found.filter((target): target is Target => !(target instanceof Failure));
}

/** The resources that the params of a `subscriptions/listen` name. */
export function listenedUris({ notifications }: JsonObject): string[] {
  const uris = isObject(notifications) ? notifications.resourceSubscriptions : undefined;
  return Array.isArray(uris) ? [...new Set(uris)].filter((uri) => typeof uri === 'string') : [];
}
