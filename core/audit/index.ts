// The audit trail: the one place where its lines are made.
import { randomUUID } from 'node:crypto';
import type { AuditFields, AuditLine, AuditOutcome } from '../model/audit-line.js';
import type { Entry, Kind } from '../model/entry.js';
import { describeRoute, type PluginRoute } from '../model/hooks.js';
import type { Invocation, Sender } from '../model/invocation.js';
import { clip, isObject } from '../model/json.js';
import { Failure } from '../model/outcome.js';
import { maskText } from './mask.js';
import type { Sink } from './sinks.js';

/** As much as is known of a request. A transport that refuses one knows little more than its sender. */
export interface AuditedRequest
  extends Partial<
    Pick<Invocation, 'requestId' | 'parent' | 'method' | 'params' | 'sessionId' | 'clientName'>
  > {
  readonly sender?: Pick<Sender, 'caller' | 'known' | 'address' | 'profile' | 'isAudited'>;
}

export interface AuditFacts extends Pick<AuditLine, 'arguments' | 'task'> {
  /** What the request reached. */
  readonly entry?: Entry;
  readonly route?: PluginRoute;
  /** `user` is the system's. */
  readonly command?: { readonly name: string; readonly plugin: string; readonly user: string };
  /** `performance.now()` when the work began. */
  readonly started?: number;
  /** What plugins have added, through `withFields`. */
  readonly fields?: AuditFields;
}

/** Writes one line for each call and each refusal. A line holds no result and no secret. */
export class Audit {
  readonly listeners: ((line: AuditLine, entry: Entry | undefined) => void)[] = [];

  constructor(private sink: Sink) {}

  /** Give a `Failure` for a refusal by the host, whose message becomes the line's `reason`. */
  record(request: AuditedRequest, outcome: AuditOutcome | Failure, facts: AuditFacts = {}): void {
    const { requestId = randomUUID(), sender, clientName } = request;
    const { entry, route, command, started = performance.now() } = facts;
    const caller = sender?.caller ?? sender?.known;
    const nameAs = (kind: Kind) => (entry?.kind === kind ? entry.listing.name : undefined);
    const asked = entry ? undefined : askedFor(request, outcome);
    const own: AuditLine = {
      time: Date.now(),
      requestId,
      parent: request.parent?.requestId,
      caller: caller ? (caller.tokenInfo.sub ?? caller.id) : (command?.user ?? 'anonymous'),
      issuer: caller?.tokenInfo.iss,
      address: sender?.address,
      profile: sender?.profile,
      session: request.sessionId,
      client: clientName && clip(clientName, 100),
      method: request.method,
      plugin: (entry ?? route)?.owner.name ?? command?.plugin,
      tool: nameAs('tool'),
      prompt: nameAs('prompt'),
      resource: nameAs('resource'),
      route: route && describeRoute(route),
      command: command?.name,
      asked,
      arguments: facts.arguments,
      task: facts.task,
      outcome: outcome instanceof Failure ? outcome.kind : outcome,
      durationMs: Math.round((performance.now() - started) * 100) / 100,
      // The message about an unknown name would repeat it unmasked.
      reason: outcome instanceof Failure && asked === undefined ? outcome.message : undefined,
    };
    // Twice, so that the host's fields come first and keep their values.
    const line = facts.fields ? { ...own, ...facts.fields, ...own } : own;
    if (sender) sender.isAudited = true;
    this.sink.write(line);
    for (const listener of this.listeners) listener(line, entry);
  }

  /** Later lines go to the new sink. */
  switchTo(sink: Sink): Promise<void> {
    const old = this.sink;
    this.sink = sink;
    return old.close();
  }

  close(): Promise<void> {
    return this.sink.close();
  }
}

function askedFor({ params }: AuditedRequest, outcome: AuditOutcome | Failure): string | undefined {
  const { name, uri } = (isObject(params?.ref) ? params.ref : params) ?? {};
  const asked = (outcome instanceof Failure ? outcome.details.asked : undefined) ?? name ?? uri;
  return asked === undefined ? undefined : maskText(String(asked));
}
