// Opens a session with a mounted server, finding out which transport and protocol revision it has.
import type { Logger } from 'flowforge-mcp';
import { NoAnswer } from '../no-answer.js';
import { ANSWER_MS, startMsOf, usesClientCredentials } from '../options.js';
import type { RemoteServer } from '../transports/remote-server.js';
import type { StdioTransport } from '../transports/stdio.js';
import type { Transport } from '../transports/transport.js';
import type { UpstreamSettings } from '../upstream-settings.js';
import { type PeerEvents, RpcPeer } from './rpc-peer.js';
import { initialize, negotiate, type UpstreamSession } from './session.js';
import { logWhileStarting } from './start-notices.js';

const PROBE = 'server/discover';
const HARMLESS = `\n[The errors above about ${PROBE} are harmless: the host asked whether the server has a newer protocol.]\n`;

export class Connector {
  private remote?: RemoteServer;
  /** Whether to send a child `server/discover` (2026-07-28) before `initialize`. Some servers crash on it. */
  private probes: boolean;
  private timeouts = 0;

  constructor(
    readonly upstream: UpstreamSettings,
    readonly log: Logger,
    private readonly parent?: Connector,
  ) {
    this.probes = parent?.probes ?? true;
  }

  get startMs(): number {
    return startMsOf(this.upstream.options);
  }

  /** A connector to the same server with other credentials. It does not inherit the token of `login`. */
  with(own: Partial<UpstreamSettings>): Connector {
    const { upstream } = this;
    return new Connector({ ...upstream, written: upstream, userStore: undefined, ...own }, this.log, this);
  }

  /**
   * `onPeer` gets each peer as soon as it is made, and is responsible for closing it. It may throw, to stop the
   * attempt.
   */
  async connect(events: PeerEvents, onPeer: (peer: RpcPeer) => void): Promise<UpstreamSession> {
    const open = async (transport: Transport, probes: boolean) => {
      const peer = new RpcPeer(transport, this.upstream, this.log, events);
      onPeer(peer);
      await transport.start(peer);
      const { protocol, startMs = ANSWER_MS } = this.upstream.options;
      return protocol ? initialize(peer, startMs) : negotiate(peer, probes, startMs);
    };
    return this.upstream.options.url ? this.connectRemote(open) : this.connectChild(open, events);
  }

  /** `failed` is the process that this same attempt has already tried, the other way. */
  private async connectChild(
    open: Open,
    events: PeerEvents,
    failed?: StdioTransport,
  ): Promise<UpstreamSession> {
    const { StdioTransport } = await import('../transports/stdio.js');
    const probes = failed ? !this.probes : this.probes;
    const transport = new StdioTransport(this.upstream, this.log);
    const stopLogging = logWhileStarting(this.upstream, this.log, () => transport.tail());
    try {
      const session = await open(transport, probes).finally(stopLogging);
      this.probes = probes;
      this.timeouts = 0;
      // Only a success is passed on: a failure may be due to one caller's secret.
      if (this.parent) this.parent.probes = probes;
      // Python's SDK 1.x meets the probe with a hundred lines of validation errors, or with a traceback.
      if (!session.isModern && (transport.hasWritten(PROBE) || failed?.hasWritten(PROBE))) {
        transport.clearTail();
        events.output?.(HARMLESS);
      }
      return session;
    } catch (error) {
      if (!(error instanceof NoAnswer) || error.kind !== 'broken') throw error;
      if (error.details.hasExited && !failed) return this.connectChild(open, events, transport);
      // A command that ran out of time may have been downloading, so the probe is blamed only every second time.
      if (!error.details.hasExited && ++this.timeouts % 2 === 0) this.probes = !probes;
      throw error;
    }
  }

  private async connectRemote(open: Open): Promise<UpstreamSession> {
    const [{ RemoteServer }, { HttpConnection }, { HttpTransport }, { SseTransport }] = await Promise.all([
      import('../transports/remote-server.js'),
      import('../transports/http-connection.js'),
      import('../transports/http.js'),
      import('../transports/sse.js'),
    ]);
    const { type, oauth } = this.upstream.options;
    // Client credentials are the host's own, so one token serves every connection of the entry that names them.
    const owner = usesClientCredentials(oauth) ? this.parent : undefined;
    if (owner) owner.remote ??= new RemoteServer(owner.upstream, this.log);
    this.remote ??= new RemoteServer(this.upstream, this.log, owner?.remote?.credentials);
    const { remote } = this;
    if (type === 'sse') return open(new SseTransport(new HttpConnection(remote)), false);
    return open(new HttpTransport(new HttpConnection(remote)), true).catch((error) => {
      const mayBeSse = !type && error instanceof NoAnswer && error.kind === 'refused';
      if (!mayBeSse) throw error;
      return open(new SseTransport(new HttpConnection(remote)), false).catch((second) => {
        const saysMore =
          second instanceof NoAnswer && (second.kind === 'unreachable' || second.details.status === 403);
        throw saysMore ? second : error;
      });
    });
  }
}

type Open = (transport: Transport, probes: boolean) => Promise<UpstreamSession>;
