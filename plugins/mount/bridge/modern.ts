// The requests of a 2026 client, with the two things that HTTP adds: headers for arguments, and streams that break.
import { fieldsOf, isJson, itemsOf, type Json } from '../json.js';
import { paramHeaders } from '../param-headers.js';
import { INTERNAL_ERROR } from '../upstream/rpc-peer.js';
import { Backoff, isDenied } from './backoff.js';
import { Channel, type Ends } from './channel.js';
import { findSchema } from './find-schema.js';
import { REFUSED } from './host.js';
import { changeNotices, LIST_KINDS, LISTEN, requestLike } from './messages.js';

const HEADER_MISMATCH = -32_020;
const SUBSCRIPTION_ID = 'io.modelcontextprotocol/subscriptionId';
const MAX_TOOLS = 10_000;

export class ModernClient {
  private readonly channel: Channel;
  /** For each tool that wants arguments repeated in headers: what makes those headers. */
  private readonly headerMakers = new Map<unknown, (args: Json) => Record<string, string>>();

  constructor(private readonly ends: Ends) {
    this.channel = new Channel(ends);
  }

  async request(request: Json, signal: AbortSignal): Promise<Json> {
    if (request.method === LISTEN) return this.listen(request, signal);
    if (request.method === 'tools/call') return this.call(request, signal);
    const response = await this.channel.request(request, { signal });
    if (request.method === 'tools/list') this.learn(itemsOf(fieldsOf(response.result).tools));
    return response;
  }

  /** A host that misses a header refuses the call before it runs. The tool's schema says which it wants. */
  private async call(request: Json, signal: AbortSignal): Promise<Json> {
    const { name, arguments: args } = fieldsOf(request.params);
    const headersNow = () => this.headerMakers.get(name)?.(fieldsOf(args));
    const headers = headersNow();
    const response = await this.channel.request(request, { signal, headers });
    if (fieldsOf(response.error).code !== HEADER_MISMATCH) return response;
    const ask = (method: string, params?: Json) =>
      this.channel.request(requestLike(request, method, params), { signal });
    this.learn([{ name, inputSchema: await findSchema(name, ask, this.ends.host.listBytes) }]);
    const wanted = headersNow();
    if (JSON.stringify(wanted) === JSON.stringify(headers)) return response;
    return this.channel.request(request, { signal, headers: wanted });
  }

  private learn(tools: readonly unknown[]): void {
    for (const { name, inputSchema } of tools.map(fieldsOf)) {
      const maker = paramHeaders(inputSchema);
      this.headerMakers.delete(name);
      if (maker && this.headerMakers.size < MAX_TOOLS) this.headerMakers.set(name, maker);
    }
  }

  /** Once it is acknowledged, a subscription lasts until the client cancels it or the host refuses it. */
  private async listen(request: Json, signal: AbortSignal): Promise<Json> {
    const named = (fields: unknown): Json => ({
      ...fieldsOf(fields),
      _meta: { ...fieldsOf(fieldsOf(fields)._meta), [SUBSCRIPTION_ID]: request.id },
    });
    let hasBegun = false;
    const onNotification = (message: Json) => {
      const isAcknowledgement = message.method === 'notifications/subscriptions/acknowledged';
      const notices = isAcknowledgement && hasBegun ? missedNotices(message) : [message];
      hasBegun ||= isAcknowledgement;
      for (const notice of notices) this.ends.toClient({ ...notice, params: named(notice.params) });
    };
    for (const backoff = new Backoff(); ; await backoff.wait(signal)) {
      try {
        const { result, error } = await this.channel.request(request, { signal, onNotification });
        const mayPass = !isJson(error) || error.code === REFUSED || error.code === INTERNAL_ERROR;
        if (!hasBegun || !mayPass) return error ? { error } : { result: named(result) };
      } catch (error) {
        if (!hasBegun || isDenied(error)) throw error;
      }
    }
  }
}

function missedNotices({ params }: Json): Json[] {
  const filter = fieldsOf(fieldsOf(params).notifications);
  const kinds = LIST_KINDS.filter((kind) => filter[`${kind}ListChanged`]);
  return changeNotices(kinds, itemsOf(filter.resourceSubscriptions));
}
