// Rules for one TCP connection that Node's HTTP server lacks: one request at a time, and no stalled reader.
import { setMaxListeners } from 'node:events';
import type { RequestListener, ServerResponse } from 'node:http';
import type { Socket } from 'node:net';

const MAX_PIPELINED = 1000;

const signals = new WeakMap<Socket, AbortSignal>();
const pipelined = new WeakMap<Socket, number>();

/** One signal for all the calls on a connection, as each is costly to make. In HTTP/1.1, giving up a call closes its connection. */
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
export function oneAtATime(serve: RequestListener): RequestListener {
  return (incoming, outgoing) => {
    if (outgoing.socket) return void serve(incoming, outgoing);
    const { socket } = incoming;
    const count = (change: number) =>
      pipelined.set(socket, (pipelined.get(socket) ?? 0) + change).get(socket) ?? 0;
    if (count(1) > MAX_PIPELINED) return void socket.destroy();
    outgoing.once('socket', () => {
      count(-1);
      // Node is in the middle of handing the socket over.
      process.nextTick(serve, incoming, outgoing);
    });
  };
}

/** Closes the connection if output is waiting and the client reads none of it for `ms`. */
export function cutWhenStalled(outgoing: ServerResponse, ms: number, onCut: () => void): void {
  outgoing.setTimeout(ms, () => {
    if (!outgoing.socket?.writableLength) return;
    onCut();
    outgoing.destroy();
  });
}
