// The audit trail: the one place where its lines are made.
import { randomUUID } from 'node:crypto';
import type { Logger } from 'pino';
import type { AuditFields, AuditLine, AuditOutcome } from '../model/audit-line.js';
import type { Caller } from '../model/caller.js';
import type { Entry, Kind, SecretMask } from '../model/entry.js';
import { describeRoute, type PluginRoute } from '../model/hooks.js';
import type { Invocation, Sender } from '../model/invocation.js';
import { clip, isObject } from '../model/json.js';
import { Failure } from '../model/outcome.js';
import { argumentsIn, type Evidence, errorIn, knownSecrets } from './details.js';
import { withFields } from './fields.js';
import type { AuditHooks } from './hooks.js';
import { LINE } from './keep.js';
import { type Masks, maskText } from './mask.js';
import type { Sink } from './sinks.js';

/** As much as is known of a request. A transport that refuses one knows little more than its sender. */
export interface AuditedRequest
  extends Partial<
    Pick<Invocation, 'requestId' | 'parent' | 'method' | 'params' | 'sessionId' | 'clientName'>
  > {
  readonly sender?: Pick<Sender, 'caller' | 'known' | 'address' | 'profile' | 'isAudited'>;
}

export interface AuditFacts extends Pick<AuditLine, 'task'>, Omit<Evidence, 'caller' | 'redact'> {
  readonly route?: PluginRoute;
  /** `user` is the system's. */
  readonly command?: { readonly name: string; readonly plugin: string; readonly user: string };
  /** `performance.now()` when the work began. */
  readonly started?: number;
  /** What plugins have added, through `addFields`. */
  readonly fields?: AuditFields;
}

/** What one load of the config asks of the audit trail. */
export interface AuditSettings {
  readonly hasArguments?: boolean;
  readonly claimsOf?: (caller: Caller) => AuditLine['claims'];
  readonly hooks?: Pick<AuditHooks, 'add'>;
  readonly redactorOf?: (facts: AuditFacts) => Masks['redact'];
  /** Why a tool of this name is not served, which its caller is not told. */
  readonly whyWithheld?: (name: string) => string | undefined;
}

const MAX_WARNINGS = 100;

/** Writes one line for each call and each refusal. A line holds no result and no secret. */
export class Audit {
  readonly listeners: ((line: AuditLine, entry: Entry | undefined) => void)[] = [];
  settings: AuditSettings = {};
  private readonly badFields = new Set<string>();

  constructor(
    private sink: Sink,
    private readonly log: Logger,
  ) {}

  /** Whether anything reads a request's `error` or `result`. Ask before doing work to get them. */
  get wantsDetails(): boolean {
    return this.settings.hooks !== undefined || this.log.isLevelEnabled('debug');
  }

  /** `kept` with what a plugin gave to `ctx.audit`. */
  addFields(kept: AuditFields | undefined, added: AuditFields, secrets: SecretMask | undefined): AuditFields {
    return withFields(kept, added, secrets, (name, why) =>
      this.warnOfField(secrets?.mask(name) ?? name, why),
    );
  }

  /** Give a `Failure` for a refusal by the host, whose message becomes the line's `reason`. */
  record(request: AuditedRequest, outcome: AuditOutcome | Failure, facts: AuditFacts = {}): void {
    const { requestId = randomUUID(), sender, clientName } = request;
    const { entry, route, command, started = performance.now() } = facts;
    const caller = sender?.caller ?? sender?.known;
    const nameAs = (kind: Kind) => (entry?.kind === kind ? entry.listing.name : undefined);
    const { hasArguments, claimsOf, hooks, redactorOf, whyWithheld } = this.settings;
    const refusal = outcome instanceof Failure ? outcome : undefined;
    const evidence: Evidence = {
      ...facts,
      caller,
      error: facts.error ?? refusal?.details.cause ?? refusal?.message,
      redact: redactorOf?.(facts),
    };
    const asked = entry ? undefined : askedFor(request, refusal, evidence);
    // Of a task's lines, only the first has the arguments.
    const showsArguments = hasArguments && (facts.task === undefined || outcome === 'task_started');
    const withheld = asked !== undefined && refusal?.kind === 'not_found' ? whyWithheld?.(asked) : undefined;
    const own: AuditLine = {
      time: Date.now(),
      requestId,
      parent: request.parent?.requestId,
      caller: caller ? (caller.tokenInfo.sub ?? caller.id) : (command?.user ?? 'anonymous'),
      issuer: caller?.tokenInfo.iss,
      claims: caller && claimsOf?.(caller),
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
      arguments: showsArguments ? argumentsIn(evidence, LINE)?.value : undefined,
      task: facts.task,
      outcome: outcome instanceof Failure ? outcome.kind : outcome,
      durationMs: Math.round((performance.now() - started) * 100) / 100,
      // The message about an unknown name would repeat it unmasked.
      reason: asked === undefined ? refusal?.message : withheld,
    };
    // Twice, so that the host's fields come first and keep their values.
    const line = facts.fields ? { ...own, ...facts.fields, ...own } : own;
    for (const name in facts.fields)
      if (Object.hasOwn(own, name)) this.warnOfField(name, "the name is one of the host's own");
    if (sender) sender.isAudited = true;
    this.sink.write(line);
    for (const listener of this.listeners) listener(line, entry);
    request.parent?.onAudit?.({ requestId, outcome: line.outcome });
    hooks?.add(line, evidence);
    const error = this.log.isLevelEnabled('debug') ? errorIn(evidence) : undefined;
    if (error === undefined) return;
    const { plugin, tool } = line;
    this.log.debug({ requestId, plugin, tool, outcome: line.outcome, error }, 'why a request failed');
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

  private warnOfField(name: string, why: string): void {
    const field = maskText(name);
    if (this.badFields.has(field) || this.badFields.size >= MAX_WARNINGS) return;
    this.badFields.add(field);
    this.log.warn({ field }, `a field that a plugin gave to ctx.audit is left out: ${why}`);
  }
}

function askedFor(
  { params }: AuditedRequest,
  refusal: Failure | undefined,
  evidence: Evidence,
): string | undefined {
  const { name, uri } = (isObject(params?.ref) ? params.ref : params) ?? {};
  const asked = refusal?.details.asked ?? name ?? uri;
  if (asked === undefined) return undefined;
  return maskText(String(asked), { secrets: knownSecrets(evidence), redact: evidence.redact });
}
