// Opens a session with a mounted server, finding out which transport and protocol revision it has.
import type { Logger } from 'flowforge-mcp';
import { NoAnswer } from '../no-answer.js';
import { usesClientCredentials } from '../options.js';
import type { RemoteServer } from '../transports/remote-server.js';
import type { Transport } from '../transports/transport.js';
import type { UpstreamSettings } from '../upstream-settings.js';
import { type PeerEvents, RpcPeer } from './rpc-peer.js';
import { negotiate, type UpstreamSession } from './session.js';

export class Connector {
  private remote?: RemoteServer;
  /** Whether to send a child `server/discover` (2026-07-28) before `initialize`. Some servers crash on it. */
  private probes: boolean;
  private isFirst = true;

  constructor(
    readonly upstream: UpstreamSettings,
    readonly log: Logger,
    private readonly parent?: Connector,
  ) {
    this.probes = parent?.probes ?? true;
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
      return negotiate(peer, probes, this.upstream.options.startMs);
    };
    return this.upstream.options.url ? this.connectRemote(open) : this.connectChild(open);
  }

  private async connectChild(open: Open): Promise<UpstreamSession> {
    const { StdioTransport } = await import('../transports/stdio.js');
    const { isFirst, probes } = this;
    this.isFirst = false;
    try {
      const session = await open(new StdioTransport(this.upstream), probes);
      // Only a success is passed on: a failure may be due to one caller's secret.
      if (this.parent) this.parent.probes = probes;
      return session;
    } catch (error) {
      const mayBeTheProbe = error instanceof NoAnswer && error.kind === 'broken';
      if (!mayBeTheProbe) throw error;
      this.probes = !probes;
      if (isFirst) return this.connectChild(open);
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
