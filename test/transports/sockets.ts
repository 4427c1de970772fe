import { once } from 'node:events';
import { connect } from 'node:net';
import { onTestFinished } from 'vitest';

/** Starts a POST by hand, for what `fetch` would not do: stall, stop reading, or choose its own headers. */
export function rawPost(url: string, headers: Record<string, string | number>, rest: string) {
  const { host, hostname, port, pathname } = new URL(url);
  const socket = connect(Number(port), hostname).on('error', () => {});
  onTestFinished(() => void socket.destroy());
  const all = { host, 'content-type': 'application/json', connection: 'close', ...headers };
  const lines = Object.entries(all).map(([name, value]) => `${name}: ${value}\r\n`);
  socket.write(`POST ${pathname} HTTP/1.1\r\n${lines.join('')}${rest}`);
  return {
    /** Starts reading, and gives all that came before the host closed the connection. */
    async read() {
      let received = '';
      socket.on('data', (chunk) => (received += chunk));
      await once(socket, 'close').catch(() => {});
      return received;
    },
  };
}

/** A whole request, with no headers but these and the ones that it cannot do without. */
export function rawMessage(url: string, message: unknown, headers: Record<string, string> = {}) {
  const body = JSON.stringify(message);
  return rawPost(url, { 'content-length': Buffer.byteLength(body), ...headers }, `\r\n${body}`);
}
