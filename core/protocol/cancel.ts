import type { JSONRPCMessage, RequestId } from '@modelcontextprotocol/server';

/** The request that a message cancels, which then gets no answer. With an id of its own, it is no cancel. */
export function cancelledIdOf(message: JSONRPCMessage): RequestId | undefined {
  const isCancel = !('id' in message) && 'method' in message && message.method === 'notifications/cancelled';
  return isCancel ? (message.params?.requestId as RequestId | undefined) : undefined;
}
