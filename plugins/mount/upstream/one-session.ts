// Opens a session for one piece of work, and closes it again.
import { once } from 'node:events';
import { clip } from 'flowforge-mcp';
import { messageOf, NoAnswer } from '../no-answer.js';
import type { Connector } from './connector.js';
import type { RpcPeer } from './rpc-peer.js';
import type { UpstreamSession } from './session.js';

const MAX_MESSAGE = 1000;
const IGNORED_EVENTS = { onNotification() {}, roots: () => undefined, lost() {}, suspectFailure() {} };

/**
 * The connection is closed, and a child has exited, by the time this settles. It rejects with a `NoAnswer` whose
 * `cause` is the original error. The signal that `work` gets aborts when the session is over.
 */
export async function withSession<T>(
  connector: Connector,
  timeoutMs: number,
  stop: AbortSignal | undefined,
  work: (session: UpstreamSession, signal: AbortSignal) => Promise<T>,
  output?: (text: string) => void,
): Promise<T> {
  const ending = new AbortController();
  const { signal } = ending;
  const end = () => ending.abort();
  const timer = setTimeout(end, timeoutMs);
  stop?.addEventListener('abort', end);
  const peers: RpcPeer[] = [];
  const run = async () => {
    const session = await connector.connect({ ...IGNORED_EVENTS, output }, (peer) => {
      signal.throwIfAborted();
      peers.push(peer);
    });
    return work(session, signal);
  };
  const expire = async () => {
    await once(signal, 'abort');
    throw new NoAnswer('broken', `no complete answer came within ${timeoutMs / 1000} s`);
  };
  try {
    return await Promise.race([run(), expire()]);
  } catch (cause) {
    const { kind = 'unreachable', details = {} } = cause instanceof NoAnswer ? cause : {};
    const message = clip(connector.upstream.secrets.mask(messageOf(cause)), MAX_MESSAGE);
    const stderr = peers.at(-1)?.transport.tail?.();
    throw Object.assign(new NoAnswer(kind, message, { stderr, ...details }), { cause });
  } finally {
    clearTimeout(timer);
    stop?.removeEventListener('abort', end);
    end();
    for (const peer of peers) peer.end(new NoAnswer('unreachable', 'the listing is over'));
    await Promise.all(peers.map((peer) => peer.transport.close()));
  }
}
