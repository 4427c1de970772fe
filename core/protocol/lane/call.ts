// A call that began on the fast lane. If it comes to need progress, a question or a rich result, the SDK takes it over.
import type { JSONRPCRequest } from '@modelcontextprotocol/server';
import { Cancellation } from '../../model/cancellation.js';
import { isModern, type Notice, type Sender } from '../../model/invocation.js';
import type { JsonObject } from '../../model/json.js';
import type { Outcome } from '../../model/outcome.js';
import type { Client } from '../connection.js';
import { ClientInvocation, type SdkInvocation } from '../invocation.js';

/** The calls that are on their way from the lane to the SDK's handler, by sender and request id. */
const handedOver = new WeakMap<Sender, Map<unknown, LaneCall>>();

export class LaneCall extends ClientInvocation {
  readonly signal = new Cancellation();
  outcome: Promise<Outcome> | undefined;
  /** The notifications that wait for the SDK. Set once the call has been handed over. */
  private waiting: Notice[] | undefined;
  private sdkInvocation: SdkInvocation | undefined;

  /** The outcome of this request if the lane has begun it, so that it does not run twice. */
  static takeOver(invocation: SdkInvocation): Promise<Outcome> | undefined {
    const calls = handedOver.get(invocation.sender);
    const call = calls?.get(invocation.id);
    if (!call) return undefined;
    calls?.delete(invocation.id);
    call.sdkInvocation = invocation;
    for (const notice of call.waiting?.splice(0) ?? []) invocation.emit(notice);
    if (invocation.signal.aborted) call.signal.abort();
    else invocation.signal.addEventListener('abort', () => call.signal.abort());
    return call.outcome;
  }

  constructor(
    client: Client,
    { id, method, params = {} }: JSONRPCRequest,
    sender: Sender,
    private readonly toSdk: () => void,
  ) {
    super(client, id, method, params, sender, params._meta);
  }

  get isHandedOver(): boolean {
    return this.waiting !== undefined;
  }

  emit(notice: Notice): void {
    if (this.sdkInvocation) return void this.sdkInvocation.emit(notice);
    // A 2026 request that asks for logs never takes the lane.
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
