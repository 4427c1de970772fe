import type { JSONRPCRequest } from '@modelcontextprotocol/server';
import { Cancellation } from '../../model/cancellation.js';
import { isModern, type Notice, type Sender } from '../../model/invocation.js';
import type { JsonObject } from '../../model/json.js';
import type { Outcome } from '../../model/outcome.js';
import type { Client } from '../connection.js';
import { ClientInvocation, type SdkInvocation } from '../invocation.js';

/** The calls that have been handed over and that the SDK has yet to reach, by sender and id. */
const handedOver = new WeakMap<Sender, Map<unknown, LaneCall>>();

/** A call that began on the lane. If it comes to need more than a plain result, the SDK takes it over, running. */
export class LaneCall extends ClientInvocation {
  readonly signal = new Cancellation();
  outcome: Promise<Outcome> | undefined;
  /** The notices that wait for the SDK, once the call has been handed over. */
  private waiting: Notice[] | undefined;
  private heir: SdkInvocation | undefined;

  /** The outcome of this request if the lane has begun it, so that it does not run twice. */
  static takeOver(heir: SdkInvocation): Promise<Outcome> | undefined {
    const calls = handedOver.get(heir.sender);
    const call = calls?.get(heir.id);
    if (!call) return undefined;
    calls?.delete(heir.id);
    call.heir = heir;
    for (const notice of call.waiting?.splice(0) ?? []) heir.emit(notice);
    if (heir.signal.aborted) call.signal.abort();
    else heir.signal.addEventListener('abort', () => call.signal.abort());
    return call.outcome;
  }

  constructor(
    client: Client,
    { id, method, params = {} }: JSONRPCRequest,
    sender: Sender,
    private readonly toSdk: () => void,
  ) {
    super(client, { id, method, params, sender, envelope: params._meta });
  }

  get isHandedOver(): boolean {
    return this.waiting !== undefined;
  }

  emit(notice: Notice): void {
    if (this.heir) return void this.heir.emit(notice);
    const isUnwanted =
      notice.type === 'log'
        ? isModern(this.revision)
        : (this.params._meta as JsonObject | undefined)?.progressToken === undefined;
    if (isUnwanted || this.sender.jsonOnly) return;
    this.handOver();
    this.waiting?.push(notice);
  }

  handOver(): void {
    if (this.isHandedOver || this.signal.aborted) return;
    this.waiting = [];
    handedOver.set(this.sender, (handedOver.get(this.sender) ?? new Map()).set(this.id, this));
    this.toSdk();
  }
}
