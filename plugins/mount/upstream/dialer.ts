import type { Logger } from 'flowforge-mcp';
import type { Carrier, Target } from '../carriers/carrier.js';
import type { Remote } from '../carriers/remote.js';
import { NoAnswer } from '../no-answer.js';
import { type PeerEvents, RpcPeer } from './rpc-peer.js';
import { negotiate, type Session } from './session.js';

/** Opens sessions with one server, on whichever transport and revision it has. */
export class Dialer {
  private remote?: Remote;
  /** Whether a child is asked for 2026-07-28 before `initialize`. Some do not survive that. */
  private probes = true;
  private isFirst = true;

  constructor(
    readonly target: Target,
    readonly log: Logger,
  ) {}

  /** `adopt` is given each peer as it is made, to close when it is no longer wanted. It may throw. */
  async dial(events: PeerEvents, adopt: (peer: RpcPeer) => void): Promise<Session> {
    const open = async (carrier: Carrier, probes: boolean) => {
      const peer = new RpcPeer(carrier, this.target, this.log, events);
      adopt(peer);
      await carrier.start(peer);
      return negotiate(peer, probes, this.target.options.startMs);
    };
    return this.target.options.url ? this.dialRemote(open) : this.dialChild(open);
  }

  private async dialChild(open: Open): Promise<Session> {
    const { StdioCarrier } = await import('../carriers/stdio.js');
    const { isFirst, probes } = this;
    this.isFirst = false;
    try {
      return await open(new StdioCarrier(this.target), probes);
    } catch (error) {
      const mayBeTheProbe = error instanceof NoAnswer && error.kind === 'broken';
      if (!mayBeTheProbe) throw error;
      this.probes = !probes;
      if (isFirst) return this.dialChild(open);
      throw error;
    }
  }

  private async dialRemote(open: Open): Promise<Session> {
    const [{ Remote }, { Connection }, { HttpCarrier }, { SseCarrier }] = await Promise.all([
      import('../carriers/remote.js'),
      import('../carriers/connection.js'),
      import('../carriers/http.js'),
      import('../carriers/sse.js'),
    ]);
    this.remote ??= new Remote(this.target, this.log);
    const { remote } = this;
    const { type } = this.target.options;
    if (type === 'sse') return open(new SseCarrier(new Connection(remote)), false);
    return open(new HttpCarrier(new Connection(remote)), true).catch((error) => {
      const mayBeSse = !type && error instanceof NoAnswer && error.kind === 'refused';
      if (!mayBeSse) throw error;
      return open(new SseCarrier(new Connection(remote)), false).catch((second) => {
        const saysMore =
          second instanceof NoAnswer && (second.kind === 'unreachable' || second.details.status === 403);
        throw saysMore ? second : error;
      });
    });
  }
}

type Open = (carrier: Carrier, probes: boolean) => Promise<Session>;
