// What the HTTP routes share: who sent a request, and the host's budgets.
import type { Config } from '../../config/schema.js';
import type { Caller } from '../../model/caller.js';
import type { Sender } from '../../model/invocation.js';
import { Failure } from '../../model/outcome.js';
import type { Runtime } from '../../protocol/runtime.js';
import { WorkCounter } from '../../time/deadline.js';
import { FairBudget } from '../fair-budget.js';
import { RequestBudget } from '../request-budget.js';
import type { Access } from './access.js';
import { resourceOf } from './resource.js';

type Mutable<T> = { -readonly [Key in keyof T]: T[Key] };

/** One HTTP request and its sender, whose fields are filled in as the request is read. */
export interface HttpSender extends Mutable<Sender> {
  readonly request: Request;
  /** Closes the connection. There is none to close under `host.fetch`. */
  readonly hangUp?: () => void;
  clientName?: string;
  /** The profile whose URL it was sent to. On a host that serves one profile alone, `profile` is set on every path. */
  profileInUrl?: string;
}

/** Whose share of a budget a request counts against. */
export function ownerOf({ caller, address }: Pick<Sender, 'caller' | 'address'>): string {
  return caller?.id ?? address ?? '';
}

export class HttpContext {
  /** Counts the requests that have no answer yet. */
  readonly work = new WorkCounter();
  readonly running: RequestBudget;
  /** The output that clients have yet to read. */
  readonly unread: FairBudget;
  /** The open `subscriptions/listen` streams. */
  readonly listens: FairBudget;
  private readonly cancels = new Set<() => void>();

  constructor(
    readonly runtime: Runtime,
    readonly config: Config,
    readonly access: Access,
  ) {
    const { runningBytes, unreadBytes, keptBytes, sessions } = config.limits;
    this.running = new RequestBudget(runningBytes);
    this.unread = new FairBudget(unreadBytes);
    this.listens = new FairBudget(keptBytes, sessions);
  }

  /** Gives the sender its caller, or gives the refusal. */
  async authenticate(sender: HttpSender, headers: Headers): Promise<Failure | undefined> {
    const { guard } = this.access;
    const site = () => resourceOf(this.runtime, this.config.http, sender);
    const onKnown = (known: Caller) => Object.assign(sender, { known });
    const caller = guard && (await guard.authenticate(headers, site, onKnown, sender.profileInUrl));
    if (caller instanceof Failure) return caller;
    sender.caller = caller;
    sender.recheck = this.access.admit(caller, guard);
    return undefined;
  }

  /** The guard's 403 for a caller that lacks `scopes`, with its `WWW-Authenticate` header. */
  challenge(sender: HttpSender, scopes?: readonly string[]): Failure | undefined {
    const { caller } = sender;
    return (
      caller &&
      scopes &&
      this.access.guard?.forbid(caller, scopes, resourceOf(this.runtime, this.config.http, sender))
    );
  }

  reserverFor(sender: HttpSender): (bytes: number) => ReturnType<RequestBudget['reserveBytes']> {
    return (bytes: number) => this.running.reserveBytes(bytes, ownerOf(sender));
  }

  /** Calls `cancel` if the client disconnects or the host shuts down. Gives the function that stops watching. */
  onDisconnect({ signal }: Request, cancel: () => void): () => void {
    if (signal.aborted) cancel();
    else this.cancels.add(cancel);
    signal.addEventListener('abort', cancel);
    return () => {
      this.cancels.delete(cancel);
      signal.removeEventListener('abort', cancel);
    };
  }

  warn({ caller, address }: Sender, what: string, limit: 'bufferBytes' | 'unreadBytes' | 'unreadMs'): void {
    const who = { caller: caller?.tokenInfo.sub ?? caller?.id, address };
    this.runtime.log.warn(who, `${what} at limits.${limit} (${this.config.limits[limit]})`);
  }

  close(): void {
    this.access.close();
    for (const cancel of this.cancels) cancel();
  }
}
