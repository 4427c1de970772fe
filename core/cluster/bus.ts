// Sends change notices, such as `tools/list_changed`, to the other replicas.
import { randomUUID } from 'node:crypto';
import type { ServerEventBus } from '@modelcontextprotocol/server';
import { z } from 'zod';

/** Messages to every replica, the sender included. */
export interface Broadcast {
  send(message: string): void;
  onMessage(listener: (message: string) => void): void;
}

const params = z.looseObject({}).optional();
const envelope = z.object({
  from: z.string(),
  event: z.union([
    z.object({
      kind: z.enum(['tools_list_changed', 'prompts_list_changed', 'resources_list_changed']),
      params,
    }),
    z.object({ kind: z.literal('resource_updated'), uri: z.string(), params }),
  ]),
});

/** Extends `local` to the other replicas. Local listeners never wait for the broadcast, or depend on it. */
export function shareBus(local: ServerEventBus, broadcast: Broadcast): ServerEventBus {
  const self = randomUUID();
  broadcast.onMessage((message) => {
    const received = parseMessage(message);
    if (received && received.from !== self) local.publish(received.event);
  });
  return {
    publish(event) {
      local.publish(event);
      broadcast.send(JSON.stringify({ from: self, event }));
    },
    subscribe: (listener) => local.subscribe(listener),
  };
}

/** During an upgrade, another version may send what this one does not know. */
function parseMessage(message: string): z.output<typeof envelope> | undefined {
  try {
    return envelope.parse(JSON.parse(message));
  } catch {
    return undefined;
  }
}
