import { setMaxListeners } from 'node:events';
import type { IncomingMessage, RequestListener, ServerResponse } from 'node:http';
import type { Socket } from 'node:net';

const MOST_PIPELINED = 1000;

const signals = new WeakMap<Socket, AbortSignal>();
const pipelined = new WeakMap<Socket, number>();

/** In HTTP/1.1 a client gives up a request by closing its connection, so its calls can share one costly signal. */
export function signalOf(socket: Socket): AbortSignal {
  const known = signals.get(socket);
  if (known) return known;
  const controller = new AbortController();
  setMaxListeners(0, controller.signal);
  socket.once('close', () => controller.abort());
  signals.set(socket, controller.signal);
  return controller.signal;
}

/**
 * Serves a connection's requests one after another. Node would start pipelined ones at once, keep all their
 * responses, and never tell those that wait when the connection closes.
 */
export function inTurn(
  serve: (incoming: IncomingMessage, outgoing: ServerResponse) => unknown,
): RequestListener {
  return (incoming, outgoing) => {
    if (outgoing.socket) return void serve(incoming, outgoing);
    const { socket } = incoming;
    const count = (change: number) =>
      pipelined.set(socket, (pipelined.get(socket) ?? 0) + change).get(socket) ?? 0;
    if (count(1) > MOST_PIPELINED) return void socket.destroy();
    outgoing.once('socket', () => {
      count(-1);
      // Node is in the middle of handing the socket over.
      process.nextTick(serve, incoming, outgoing);
    });
  };
}

/** Closes the connection if the client takes nothing of what waits for it for `ms`. A quiet response may stay. */
export function cutWhenStalled(outgoing: ServerResponse, ms: number, onCut: () => void): void {
  outgoing.setTimeout(ms, () => {
    if (!outgoing.socket?.writableLength) return;
    onCut();
    outgoing.destroy();
  });
}
